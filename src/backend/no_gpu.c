/* The GPU backend of a build without one. */
#include "backend/backend.h"

#include <dlfcn.h>

/* This is the file that CUDA's runtime would load. */
static bool has_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (driver)
        dlclose(driver);
    return driver != NULL;
}

static ashlar_status count_devices(int *count)
{
    *count = 0;
    return FAIL(ASHLAR_SYSTEM_ERROR, "this program was built without the GPU backend; with nvcc on the PATH, rebuild "
                                     "it with -DASHLAR_GPU=cuda");
}

const struct backend_kind gpu_backend = {.name = "none", .has_driver = has_driver, .count_devices = count_devices};
