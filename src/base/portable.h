/* Marks a small function that the C compiler and the GPU compiler both inline. */
#pragma once

#if defined(__CUDACC__) || defined(__HIPCC__)
#define POINTWISE static __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__) || defined(__cplusplus)
#define POINTWISE static inline /* forced inlining makes the sanitizers' and the executor's builds much slower */
#else
#define POINTWISE static inline __attribute__((always_inline))
#endif

/* Unrolls a short loop early, while the compiler can still put the arrays that it indexes in registers. */
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define UNROLL _Pragma("unroll")
#elif defined(__OPTIMIZE__) && !defined(__cplusplus) && !defined(__SANITIZE_ADDRESS__)
#define UNROLL _Pragma("GCC unroll 16")
#else
#define UNROLL
#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define QUOTE_TOKENS(a) #a
#define QUOTE(a) QUOTE_TOKENS(a)

/* Unrolling would take a GPU's registers. */
#if defined(__CUDA_ARCH__) || defined(__HIPCC__)
#define KEEP_ROLLED _Pragma("unroll 1")
#else
#define KEEP_ROLLED
#endif
