__global__ void magnitudes(const float* x, const float* y, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = fabsf(x[i] * y[i]);
}
