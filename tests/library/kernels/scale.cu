#include <cstdint>
#include "ops.cuh"

namespace ops {
struct Settings { int count; const float* x; float factor; };

template <bool negate> __global__ void scale(float* y, Settings settings, int64_t skip) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < settings.count) put(y, i, signed_as<negate>(settings.x[i + skip]) * settings.factor * EXTRA);
}
}  // namespace ops

static float factor = 1;
void set_factor(float value) { factor = value; }

void negated(float* y, const float* x, int count) {
  ops::scale<true><<<(count + 63) / 64, 64>>>(y, {count, x, factor}, 0);
}
