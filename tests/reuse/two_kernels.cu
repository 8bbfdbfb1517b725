__global__ void row_sums(const float* x, float* sums) {
    __shared__ float partial[64];
    partial[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
    for (int step = 32; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void doubled(const float* sums, float* out) {
    out[threadIdx.x] = sums[threadIdx.x] * 2.f;
}
