R"kernel(
// The few words in which OpenCL C 1.2 and CUDA C++ differ. The kernels use what is left of both.
//
// No product is fused with a sum unless `fma` says so: by the pragma here, and by NVRTC's
// --fmad=false. Both languages round +, -, *, /, sqrt and fma of doubles correctly.

// __CUDA_ARCH__ would not tell them apart: Clang defines it in OpenCL C for NVIDIA's GPUs.
#ifdef __OPENCL_C_VERSION__

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

typedef long Index;

#define KERNEL __kernel __attribute__((reqd_work_group_size(BLOCK_THREADS, 1, 1))) void
#define TILE_KERNEL KERNEL
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define IN_SHARED __local
#define SHARED __local
#define ALIGNED __attribute__((aligned(16)))
// A processor's compiler would spend seconds on unrolling, and a GPU's must, to use registers.
#if IS_GPU
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

#define BLOCK ((Index)get_group_id(0))
#define THREAD ((int)get_local_id(0))
#define SYNC_BLOCK() barrier(CLK_LOCAL_MEM_FENCE)

FUNCTION Index fetch_add(GLOBAL Index* sum, Index term) { return atom_add(sum, term); }
FUNCTION int float_bits(float value) { return as_int(value); }
FUNCTION float bits_float(int bits) { return as_float(bits); }
FUNCTION Index double_bits(double value) { return as_long(value); }

#else

typedef long long Index;

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
// Two blocks on a multiprocessor: one multiplies while the other loads.
#define TILE_KERNEL extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 2)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define IN_SHARED
#define SHARED __shared__
#define ALIGNED __align__(16)
#define UNROLL _Pragma("unroll")

#define BLOCK ((Index)blockIdx.x)
#define THREAD ((int)threadIdx.x)
#define SYNC_BLOCK() __syncthreads()

FUNCTION Index fetch_add(Index* sum, Index term) {
  return (Index)atomicAdd((unsigned long long*)sum, (unsigned long long)term);
}
FUNCTION int float_bits(float value) { return __float_as_int(value); }
FUNCTION float bits_float(int bits) { return __int_as_float(bits); }
FUNCTION Index double_bits(double value) { return __double_as_longlong(value); }

#endif

// This thread's number in the launch.
#define ITEM (BLOCK * BLOCK_THREADS + THREAD)
)kernel"
