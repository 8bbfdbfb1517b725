// Stands in for PyTorch's CUDA headers, which need cuBLAS and a CUDA build. There is one device
// and one stream; whatever would make another is absent, and is reported as unsupported.
#pragma once
#include <c10/core/Device.h>
#include <c10/util/Exception.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

// A namespace of its own, so that no symbol binds to the real one in a CUDA build of PyTorch.
namespace kernlark_streams {

struct CUDAStream {
  cudaStream_t stream() const { return nullptr; }
  operator cudaStream_t() const { return nullptr; }
  void synchronize() const {}
};

inline CUDAStream getCurrentCUDAStream(c10::DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(c10::DeviceIndex = -1) { return {}; }
inline c10::DeviceIndex current_device() { return 0; }
inline void device_synchronize() {}
inline cublasHandle_t getCurrentCUDABlasHandle() { return cublasHandle_t(1); }

struct CUDAGuard {
  CUDAGuard() {}
  template <class Device> CUDAGuard(const Device&) {}
};
using OptionalCUDAGuard = CUDAGuard;

inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex device) {
  static cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, device);
  return &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(0); }

}  // namespace kernlark_streams

namespace c10::cuda { using namespace kernlark_streams; }
namespace at::cuda { using namespace kernlark_streams; }

#define C10_CUDA_CHECK(call) TORCH_CHECK((call) == cudaSuccess, "CUDA error")
#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)
#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK((call) == CUBLAS_STATUS_SUCCESS, "cuBLAS error")
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
