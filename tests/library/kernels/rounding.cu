__device__ float get(const float* x, int i) { return x[i]; }

__global__ void rounded(float* y, const float* x) {
  float unused = get(x, threadIdx.x + 1);
  y[threadIdx.x] = roundf(floorf(4 * x[min(threadIdx.x, 63)]) / 3);
}
