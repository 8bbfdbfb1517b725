__global__ void activate(const float* x, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2.0f * tanhf(x[i]) + 1.0f / (1.0f + expf(-x[i]));
}
