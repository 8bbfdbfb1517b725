__global__ void row_sums(const float* x, float* out, int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0.0f, lost = 0.0f;
#pragma unroll 1
    for (int j = 0; j < columns; ++j) {
        float term = x[row * columns + j] - lost;
        float next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    out[row] = sum;
}
