/* The GPU backend's instances, and finding a device. */
#include "cuda/device.cuh"
#include "equations_list.h"

#include <cstdio>

/* HIP would copy constant tables to the device, and then miss the host functions in them. */
#ifndef __HIP_DEVICE_COMPILE__

#define INSTANCE(name) gpu_create_##name
EQUATIONS_LIST(BACKEND_CONSTRUCTORS)

namespace
{

const backend_instance instances[] = {EQUATIONS_LIST(BACKEND_INSTANCES){}};

ashlar_status count_devices(int *count)
{
    *count = 0;
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(ASHLAR_SYSTEM_ERROR, "no GPU driver was found, or it is too old for this build");
    if (result != cudaSuccess || *count == 0)
        return FAIL(ASHLAR_SYSTEM_ERROR, "no GPU was found (%s)", cudaGetErrorString(result));
    return ASHLAR_OK;
}

ashlar_status describe_device(int number, device_info *info)
{
    gpu_device device;
    cudaDeviceProp properties = {};
    GPU_CALL(device, cudaGetDeviceProperties(&properties, number));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->total_bytes = static_cast<double>(properties.totalGlobalMem);
    return device.status();
}

ashlar_status select_device(int number, device_info *info)
{
    gpu_device device;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    GPU_CALL(device, cudaSetDevice(number));
    GPU_CALL(device, cudaMemGetInfo(&free_bytes, &total_bytes));
    info->free_bytes = static_cast<double>(free_bytes);
    TRY(device.status());
    return describe_device(number, info);
}
} // namespace

const backend_kind gpu_backend = {GPU_BACKEND_NAME, instances, count_devices, select_device, describe_device};

#endif
