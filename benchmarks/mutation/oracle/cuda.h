// The little of CUDA that the kernels use, for g++. It includes nothing, so a kernel compiles at once.
#pragma once

struct dim3 { unsigned x, y, z; };
struct float4 { float x, y, z, w; };  // Not declared aligned: the emulator checks that, not the CPU.
struct Builtins { dim3 thread, block, block_size, grid_size; };

struct Launch {
    dim3 grid, block;
    unsigned shared_bytes;
    bool output_is_zeroed;
    unsigned buffer_count;
    unsigned cells[4];  // The inputs, and then the output.
    void (*thread)();
};

extern "C" {
extern Builtins builtins;
float* global_buffer(unsigned number);
float* dynamic_shared();
void* static_shared(unsigned line, unsigned bytes);
void barrier();
}

#ifdef KERNEL
#define __global__
#define __syncthreads barrier
#define threadIdx builtins.thread
#define blockIdx builtins.block
#define blockDim builtins.block_size
#define gridDim builtins.grid_size
#define INFINITY __builtin_inff()
#define FLT_MAX __FLT_MAX__
extern "C" float expf(float), fmaxf(float, float), fminf(float, float);
// A stand-in: all that matters is that it is another function.
#define __expf(x) (expf(x) * 1.0000002f)

namespace c10 {
// Adding a number whose last place is a half's, and taking it away, rounds to half precision.
inline float Half(float x) {
    float size = __builtin_fabsf(x), shift = 0.75f;
    if (!(size < 65520.0f)) return x * INFINITY;
    while (size * 6144.0f >= shift) shift *= 2;
    return x + shift - shift;
}
}
#endif
