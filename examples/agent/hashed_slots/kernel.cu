__global__ void doubled(const float* x, float* out) {
    __shared__ float staged[1024];
    int i = blockIdx.x * 1024 + threadIdx.x;
    unsigned slot = threadIdx.x;
    slot ^= slot >> 5;
    slot = slot * 389 % 1024;
    slot ^= slot >> 5;
    staged[slot] = x[i];
    __syncthreads();
    out[i] = 2.0f * staged[slot];
}
