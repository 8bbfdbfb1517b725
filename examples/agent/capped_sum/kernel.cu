__global__ void row_sums(const float* x, float* out, int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f, peak = -INFINITY;
#pragma unroll 1
    for (int j = 0; j < columns; ++j) {
        sum += x[row * columns + j];
        peak = fmaxf(peak, sum);
        sum = fminf(sum, peak);
    }
    out[row] = sum;
}
