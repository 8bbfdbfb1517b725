__global__ void row_means(const float* x, float* out, int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = threadIdx.x;
    float mean = 0.0f;
#pragma unroll 1
    for (int j = 0; j < columns; ++j) {
        mean += (x[row * columns + column] - mean) / (j + 1);
        if (++column == columns) column = 0;
    }
    out[row] = mean;
}
