// The recording CUDA runtime, linked into each extension. It passes every call that has an effect
// to capture/worker/runtime.py. A function that is not defined here is reported as unsupported.
#include <bit>
#include <cstdint>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

extern "C" uint64_t (*kernlark_answer)(const char* name, const uint64_t* arguments, int count);

template <class... Arguments> static uint64_t ask(const char* name, Arguments... arguments) {
  uint64_t words[] = {(uint64_t)arguments..., 0};
  return kernlark_answer(name, words, sizeof...(arguments));
}

template <class... Arguments> static cudaError_t tell(const char* name, Arguments... arguments) {
  ask(name, arguments...);
  return cudaSuccess;
}

template <class... Arguments> static cublasStatus_t tell_blas(const char* name, Arguments... arguments) {
  ask(name, arguments...);
  return CUBLAS_STATUS_SUCCESS;
}

// Faults, as any read on the host does, if the scalar is in the GPU's memory.
static uint32_t bits_at(const void* scalar) { return std::bit_cast<uint32_t>(*(const float*)scalar); }

extern "C" {

void kernlark_unmodelled(const char* name) { ask("unmodelled", name); }

// What clang emits for kernels and their launches.
void** __cudaRegisterFatBinary(void*) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar(void**, ...) {}
void __cudaRegisterFunction(void**, const void* stub, const char* symbol, ...) { ask("register", stub, symbol); }
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  return tell("configure", grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream);
}
cudaError_t cudaSetupArgument(const void* value, size_t size, size_t) { return tell("argument", value, size); }
cudaError_t cudaLaunch(const void* stub) { return tell("launch", stub); }

// Memory.
cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  *pointer = (void*)ask("malloc", size, stream);
  return cudaSuccess;
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) { return tell("free", pointer, stream); }
cudaError_t cudaMemsetAsync(void* pointer, int byte, size_t size, cudaStream_t stream) {
  return tell("memset", pointer, uint8_t(byte), size, stream);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return tell("memcpy", to, from, size, kind, stream);
}
cudaError_t cudaMalloc(void** pointer, size_t size) { return cudaMallocAsync(pointer, size, nullptr); }
cudaError_t cudaFree(void* pointer) { return cudaFreeAsync(pointer, nullptr); }
cudaError_t cudaMemset(void* pointer, int byte, size_t size) {
  return cudaMemsetAsync(pointer, byte, size, nullptr);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, size, kind, nullptr);
}

// A kernel's attributes. Those that only tune the caches change nothing.
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) return tell("shared_limit", stub, value);
  bool tunes = attribute == cudaFuncAttributePreferredSharedMemoryCarveout && -1 <= value && value <= 100;
  return tunes ? cudaSuccess : tell("unmodelled", __func__);
}

// One stream runs in order, and the proof shows that no launch fails.
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "no error"; }
const char* cudaGetErrorName(cudaError_t) { return "cudaSuccess"; }

// Device queries.
cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : tell("unmodelled", __func__); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {};
  device->major = ask("property", "major");
  device->minor = ask("property", "minor");
  device->multiProcessorCount = ask("property", "multi_processor_count");
  device->maxThreadsPerMultiProcessor = ask("property", "max_threads_per_multi_processor");
  device->sharedMemPerBlockOptin = ask("property", "shared_memory_per_block_optin");
  device->sharedMemPerMultiprocessor = ask("property", "shared_memory_per_multiprocessor");
  device->sharedMemPerBlock = ask("property", "shared_memory_per_block");
  device->warpSize = ask("property", "warp_size");
  device->regsPerBlock = device->regsPerMultiprocessor = 65536;
  device->maxThreadsPerBlock = device->maxThreadsDim[0] = device->maxThreadsDim[1] = 1024;
  device->maxThreadsDim[2] = 64;
  device->maxGridSize[0] = INT32_MAX;
  device->maxGridSize[1] = device->maxGridSize[2] = 65535;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = device.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = device.minor; break;
    case cudaDevAttrMultiProcessorCount: *value = device.multiProcessorCount; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = device.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrMaxThreadsPerBlock: *value = device.maxThreadsPerBlock; break;
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = device.sharedMemPerBlock; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = device.sharedMemPerBlockOptin; break;
    case cudaDevAttrMaxGridDimX: *value = device.maxGridSize[0]; break;
    case cudaDevAttrWarpSize: *value = device.warpSize; break;
    default: return tell("unmodelled", __func__);
  }
  return cudaSuccess;
}

// cuBLAS. A math mode only changes how results are rounded.
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = cublasHandle_t(ask("blas_create"));
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy(cublasHandle_t handle) { return tell_blas("blas_destroy", handle); }
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return tell_blas("blas_setting", handle, stream);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) { return tell_blas("blas_setting", handle, 0); }
const char* cublasGetStatusString(cublasStatus_t) { return "success"; }

cublasStatus_t cublasSgemv(
    cublasHandle_t handle, cublasOperation_t op, int m, int n, const float* alpha, const float* a, int lda,
    const float* x, int incx, const float* beta, float* y, int incy) {
  return tell_blas("gemv", handle, op, m, n, bits_at(alpha), bits_at(beta), a, lda, x, incx, y, incy);
}
cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const void* alpha,
    const void* a, cudaDataType type_a, int lda, long long stride_a,
    const void* b, cudaDataType type_b, int ldb, long long stride_b, const void* beta,
    void* c, cudaDataType type_c, int ldc, long long stride_c, int batches, int compute, cublasGemmAlgo_t) {
  return tell_blas("gemm", handle, op_a, op_b, m, n, k, bits_at(alpha), bits_at(beta), batches, compute,
                   a, type_a, lda, stride_a, b, type_b, ldb, stride_b, c, type_c, ldc, stride_c);
}

}  // extern "C"

namespace torch::cuda {
bool is_available() { return true; }
void synchronize(int64_t) {}
}  // namespace torch::cuda
