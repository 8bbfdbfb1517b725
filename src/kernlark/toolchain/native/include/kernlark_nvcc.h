// What clang needs to compile host code that was written for nvcc.
#pragma once
#include <__clang_cuda_runtime_wrapper.h>

#include <math.h>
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

// clang's headers lack these intrinsics.
__device__ float __tanhf(float);
#define KERNLARK_LOAD(name) template <class T> __device__ T name(const T*);
#define KERNLARK_STORE(name) template <class T> __device__ void name(T*, std::type_identity_t<T>);
KERNLARK_LOAD(__ldca) KERNLARK_LOAD(__ldcg) KERNLARK_LOAD(__ldcs) KERNLARK_LOAD(__ldcv) KERNLARK_LOAD(__ldlu)
KERNLARK_STORE(__stcg) KERNLARK_STORE(__stcs) KERNLARK_STORE(__stwb) KERNLARK_STORE(__stwt)

// clang turns `kernel<<<...>>>(...)` into this call, one cudaSetupArgument per argument, and cudaLaunch.
extern "C" cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr);

// CUDA's own version does not tell the runtime the size of each argument. An attribute must be switched off.
extern "C" void kernlark_unmodelled(const char* name);
template <class... Parameters, class... Arguments>
cudaError_t kernlark_launch(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), Arguments&&... arguments) {
  for (unsigned k = 0; k < config->numAttrs; ++k) {
    const cudaLaunchAttribute& attribute = config->attrs[k];
    bool overlaps = attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization;
    if (!overlaps || attribute.val.programmaticStreamSerializationAllowed) {
      kernlark_unmodelled("cudaLaunchKernelEx with an attribute");
    }
  }
  cudaConfigureCall(config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream);
  kernel(static_cast<Arguments&&>(arguments)...);
  return cudaSuccess;
}
#define cudaLaunchKernelEx kernlark_launch
