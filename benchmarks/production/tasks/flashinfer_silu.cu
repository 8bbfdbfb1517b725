// The kernel takes its activation as a template argument, which FlashInfer generates at run time.
#include <flashinfer/activation.cuh>

__device__ __forceinline__ float silu(const float& x) { return x / (1.0f + __expf(-x)); }
