__global__ void add_bias(const float* x, const float* bias, float* out, int cells, int channels) {
    int image = blockIdx.x * blockDim.x + threadIdx.x;
    int channel = 0;
#pragma unroll 1
    for (int i = 0; i < cells; ++i) {
        out[image * cells + i] = x[image * cells + i] + bias[channel];
        if (++channel == channels) channel = 0;
    }
}
