#include <cuda_fp16.h>

__global__ void careless(float* y, const float* x) {
  float v = __half2float(__float2half(x[threadIdx.x]));
  v = __expf(v);
  v = __fdividef(v, 3.f) + sinhf(v) / 7.f;
  y[threadIdx.x] = v * 0.1;
}
