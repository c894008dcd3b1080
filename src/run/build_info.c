/* How the library was built, and what it finds to run on. */
#include "backend/backend.h"
#include "base/json.h"
#include "build_options.h"
#include "physics/vector_width.h"
#include "run/entry.h"

#include <string.h>

const char *ashlar_version(void) { return ASHLAR_VERSION; }

static ashlar_status list_devices(json_t *devices)
{
    int count = 0;
    TRY(gpu_backend.count_devices(&count));
    for (int i = 0; i < count; i++) {
        struct device_info info;
        TRY(gpu_backend.describe_device(i, &info));
        json_array_append_new(devices, json_pack("{sosisf}", "name", json_text(info.name), "architecture",
                                                 info.architecture, "memory_bytes", info.total_bytes));
    }
    return ASHLAR_OK;
}

ashlar_status build_info(char **json)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, ",\n")] = '\0';

    json_t *devices = json_array();
    const bool found = list_devices(devices) == ASHLAR_OK;
    return json_finish(json_pack("{ss ss ss ss si so ss ss so so*}", "version", ASHLAR_VERSION, "build_type",
                                 ASHLAR_BUILD_TYPE, "compiler", ASHLAR_COMPILER, "processor", ASHLAR_PROCESSOR,
                                 "vector_bits", 8 * VECTOR_BYTES, "mpi", json_text(mpi), "gpu_backend",
                                 gpu_backend.name, "gpu_build", ASHLAR_GPU_BUILD, "gpus", devices, "no_gpu",
                                 found ? NULL : json_text(ashlar_error_message())),
                       json);
}
