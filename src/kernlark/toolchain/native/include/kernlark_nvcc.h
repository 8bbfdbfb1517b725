// What clang needs to compile host code that was written for nvcc.
#pragma once
#include <__clang_cuda_runtime_wrapper.h>

#include <cmath>
#include <type_traits>

// nvcc offers these to host code as well; clang has them on the device only.
template <class T> concept KernlarkNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <KernlarkNumber A, KernlarkNumber B> auto min(A a, B b) -> decltype(a + b) {
  if constexpr (std::is_floating_point_v<decltype(a + b)>) return std::fmin(a, b);
  else return a < b ? a : b;
}
template <KernlarkNumber A, KernlarkNumber B> auto max(A a, B b) -> decltype(a + b) {
  if constexpr (std::is_floating_point_v<decltype(a + b)>) return std::fmax(a, b);
  else return a > b ? a : b;
}

// clang's headers are older than this intrinsic.
__device__ float __tanhf(float);

// clang turns `kernel<<<...>>>(...)` into this call, one cudaSetupArgument per argument, and cudaLaunch.
extern "C" cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr);
