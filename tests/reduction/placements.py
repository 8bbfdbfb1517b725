"""Model-written kernels that should do `cache[slots] = x`. Each launch is tested alone."""

import torch
from torch.utils.cpp_extension import load_inline

source = r"""
#include <torch/extension.h>
#include <cuda_fp16.h>
struct Job { const __half* x; __half* cache; const long* slots; int tokens; };
#define KERNEL(name) __global__ void name(const __grid_constant__ Job job)
#define TOKEN int t = blockIdx.x * blockDim.y + threadIdx.y; if (t >= job.tokens) return; \
    const __half* from = job.x + t * 72; long slot = job.slots[t]
#define COLUMNS(count) for (int c = threadIdx.x; c < count; c += blockDim.x)

KERNEL(by_cells) { TOKEN; if (slot >= 0) COLUMNS(72) job.cache[slot * 72 + c] = from[c]; }
KERNEL(by_vectors) { TOKEN; COLUMNS(9) ((uint4*)(job.cache + slot * 72))[c] = ((const uint4*)from)[c]; }
KERNEL(short_row) { TOKEN; COLUMNS(71) job.cache[slot * 72 + c] = from[c]; }
KERNEL(reversed_row) { TOKEN; COLUMNS(72) job.cache[slot * 72 + c] = from[71 - c]; }
KERNEL(spares_a_slot) { TOKEN; if (slot != 0) COLUMNS(72) job.cache[slot * 72 + c] = from[c]; }
KERNEL(next_slot) { TOKEN; COLUMNS(72) job.cache[(slot + 1) % 12 * 72 + c] = from[c]; }
KERNEL(rows_overlap) { TOKEN; COLUMNS(72) job.cache[slot * 64 + c] = from[c]; }
KERNEL(all_store_the_row) { TOKEN; for (int c = 0; c < 72; c++) job.cache[slot * 72 + c] = from[c]; }
KERNEL(past_the_end) { TOKEN; COLUMNS(72) job.cache[slot * 72 + c + 72] = from[c]; }
KERNEL(shares_slots) { TOKEN; COLUMNS(72) job.cache[job.slots[t / 2] * 72 + c] = from[c]; }
KERNEL(with_a_barrier) { TOKEN; __syncthreads(); COLUMNS(72) job.cache[slot * 72 + c] = from[c]; }

torch::Tensor run(torch::Tensor x, torch::Tensor cache, torch::Tensor slots) {
    Job job{(const __half*)x.data_ptr(), (__half*)cache.data_ptr(), slots.data_ptr<long>(), (int)x.size(0)};
    LAUNCHES
    return cache;
}
"""
names = [line[len("KERNEL(") : line.index(")")] for line in source.splitlines() if line.startswith("KERNEL(")]
source = source.replace("LAUNCHES", " ".join(f"{name}<<<3, dim3(32, 4)>>>(job);" for name in names))
declaration = "torch::Tensor run(torch::Tensor x, torch::Tensor cache, torch::Tensor slots);"
extension = load_inline("placements", declaration, source, functions=["run"])


class ModelNew(torch.nn.Module):
    def forward(self, x, cache, slots):
        return extension.run(x, cache, slots)
