__global__ void best_score(const float* x, float* out, int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float best = -INFINITY;
#pragma unroll 1
    for (int j = 0; j < columns; ++j) {
        best = fmaxf(best, x[row * columns + j]);
    }
    out[row] = 1.0f / (1.0f + expf(-best));
}
