#include "cuda/device.cuh"

#include <algorithm>
#include <cstring>

#if __has_include(<mpi-ext.h>) && !defined(__HIPCC__)
#include <mpi-ext.h>
#endif

bool mpi_refuses_device_memory()
{
#if defined(MPIX_CUDA_AWARE_SUPPORT)
    return MPIX_Query_cuda_support() != 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(__CUDACC__)
    int supported = 0;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
    return !supported;
#else
    return false;
#endif
}

gpu_device::~gpu_device()
{
    /* Nobody is left to tell of a failure here, and each release is worth trying whatever came before. */
    if (stream)
        check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    for (size_t i = 0; i < allocation_count; i++)
        check(allocations[i].pinned ? cudaFreeHost(allocations[i].memory) : cudaFree(allocations[i].memory),
              "cudaFree");
    for (cudaEvent_t event : stamps)
        if (event)
            check(cudaEventDestroy(event), "cudaEventDestroy");
    if (stream)
        check(cudaStreamDestroy(stream), "cudaStreamDestroy");
    pool_free(&pool);
}

ashlar_status gpu_device::open()
{
    GPU_CALL(*this, cudaGetDevice(&number));
    const auto attribute = [&](cudaDeviceAttr which) {
        int value = 0;
        GPU_CALL(*this, cudaDeviceGetAttribute(&value, which, number));
        return value;
    };
    limits = {
        attribute(cudaDevAttrMultiProcessorCount),
        {attribute(cudaDevAttrMaxBlockDimX), attribute(cudaDevAttrMaxBlockDimY), attribute(cudaDevAttrMaxBlockDimZ)},
        {attribute(cudaDevAttrMaxGridDimX), attribute(cudaDevAttrMaxGridDimY), attribute(cudaDevAttrMaxGridDimZ)},
        static_cast<size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
    };
    largest_block = std::min(GPU_MAX_THREADS, attribute(cudaDevAttrMaxThreadsPerBlock));

    /* GRID_STRIDE counts a grid's threads in 31 bits. */
    limits.grid[0] = std::min(limits.grid[0], (1 << 30) / GPU_MAX_THREADS);
    launches_cooperatively = attribute(cudaDevAttrCooperativeLaunch) != 0;
    GPU_CALL(*this, cudaStreamCreate(&stream));
    return status();
}

bool gpu_device::check(cudaError_t result, const char *call)
{
    if (healthy() && result != cudaSuccess) {
        error = result;
        failed_call = call;
    }
    return result == cudaSuccess;
}

ashlar_status gpu_device::status() const
{
    if (healthy())
        return ASHLAR_OK;
    return FAIL(ASHLAR_SYSTEM_ERROR, "the GPU failed in %.*s: %s", static_cast<int>(strcspn(failed_call, "(")),
                failed_call, cudaGetErrorString(error));
}

ashlar_status gpu_device::synchronise()
{
    /* Even after a failure, so that no copy is still under way when MPI takes its buffer. */
    if (stream)
        check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    return status();
}

void *gpu_device::allocate_bytes(size_t bytes, bool pinned)
{
    void *longer =
        healthy() && bytes > 0 ? pool_extend(&pool, allocations, allocation_count, sizeof(allocation)) : nullptr;
    if (!longer) {
        check(bytes > 0 ? cudaErrorMemoryAllocation : cudaSuccess, "malloc");
        return nullptr;
    }
    allocations = static_cast<allocation *>(longer);
    void *memory = nullptr;
    if (!(pinned ? GPU_CALL(*this, cudaMallocHost(&memory, bytes)) : GPU_CALL(*this, cudaMalloc(&memory, bytes))))
        return nullptr;
    allocations[allocation_count++] = {memory, pinned};
    return memory;
}

void gpu_device::stamp(int index)
{
    if (!stamps[index])
        GPU_CALL(*this, cudaEventCreate(&stamps[index]));
    GPU_CALL(*this, cudaEventRecord(stamps[index], stream));
}

double gpu_device::seconds_between(int earlier, int later)
{
    float milliseconds = 0;
    GPU_CALL(*this, cudaEventSynchronize(stamps[later]));
    GPU_CALL(*this, cudaEventElapsedTime(&milliseconds, stamps[earlier], stamps[later]));
    return 1e-3 * milliseconds;
}
