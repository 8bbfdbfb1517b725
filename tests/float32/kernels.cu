// Model-written. Each kernel maps the rows of three 8 x 64 matrices to one matrix or column.
#include <cfloat>
#include <cuda_fp16.h>

#define MAP(name, formula) \
  __global__ void name(float* out, const float* x, const float* y, const float* z) { \
    int i = blockIdx.x * 64 + threadIdx.x; \
    float a = x[i], b = y[i], c = z[i]; \
    out[i] = formula; \
  }

MAP(sigmoid, 1.f / (expf(-a) + 1.f))
MAP(halved, (b - 3.f) * 0.5f)
MAP(signs, -(a * 3.f) / -b)
MAP(sum_of_three, c + (b + a))
MAP(unfused, __fmul_rn(a, b) + c)
MAP(leaky, a >= 0.f ? a : 0.1f * a)
MAP(relu, a > 0.f ? a : 0.f)
MAP(clamp, a < -1.f ? -1.f : (a > 2.f ? 2.f : a))
MAP(clamp_high_first, fmaxf(fminf(a, 2.f), -1.f))
MAP(fusable, a * b + c)
MAP(fused, fmaf(a, b, c))
MAP(relu_of_minus_zero, a < 0.f ? 0.f : a)
MAP(through_half, __half2float(__float2half(a)) + b)
MAP(through_double, a * 0.1)
MAP(fast_exp, 1.f / (1.f + __expf(-a)))
MAP(fast_division, __fdividef(a, b))
MAP(fast_but_unused, __expf(a) > -1.f ? expf(a) : 0.f)
MAP(reciprocal, a * (1.f / b))
MAP(reassociated, a + (b + c))
MAP(distributed, __fmul_rn(a, c) + __fmul_rn(b, c))
MAP(exp_less_one, expf(a) - 1.f)
MAP(constant_arm, a * (1.f / 3.f) > 9.f ? 0.1f : fminf(0.1f, 0.1f + a * a))
MAP(plus_zero, a + 0.f)
MAP(at_threshold, a >= 0.3f ? a : 0.f)
MAP(rare_product, __fmul_rn(a, b) == 1234.5f ? 0.f : __fmul_rn(a, b))
MAP(abs_as_max, fmaxf(a, -a))

#define ROW(name, start, turn, result) \
  __global__ void name(float* out, const float* x, const float* y, const float* z) { \
    if (threadIdx.x != 0) return; \
    auto total = start; \
    for (int k = 0; k < 64; k++) { \
      int i = blockIdx.x * 64 + k; \
      turn; \
    } \
    out[blockIdx.x] = result; \
  }

ROW(in_order, 0.f, total += x[i], total)
ROW(backwards, 0.f, total += x[i + 63 - 2 * k], total)
ROW(largest, -FLT_MAX, total = fmaxf(total, x[i]), total)
ROW(dot, 0.f, total = fmaf(x[i], y[i], total), total)
ROW(sum_of_sums, 0.f, total += x[i] + y[i], total)
ROW(beside_a_sum, 0.f, total += x[i] * (z[i] + (y[i] + 1.f)), total)
ROW(reassociated_factor, 0.f, total += x[i] * (y[i] + (z[i] + 1.f)), total)
ROW(scaled_terms, 0.f, total += x[i] / 3.f, total)
ROW(half_terms, 0.f, total += __half2float(__float2half(x[i])), total)
ROW(rare_term, 0.f, total += (x[i] == 0.6171875f ? 0.f : x[i]) * y[i], total)
ROW(flushed_dot, 0.f, asm("fma.rn.ftz.f32 %0, %1, %2, %0;" : "+f"(total) : "f"(x[i]), "f"(y[i])), total)
ROW(double_total, 0.0, total += x[i], total)

__global__ void by_shuffles(float* out, const float* x, const float* y, const float* z) {
  float total = z[blockIdx.x * 64 + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) total += __shfl_down_sync(0xFFFFFFFF, total, step);
  if (threadIdx.x % 32 == 0) atomicAdd(out + blockIdx.x, total);
}

template <bool shifted>
__global__ void softmax(float* out, const float* x, const float* y, const float* z) {
  const float* row = x + blockIdx.x * 64;
  float peak = -INFINITY, total = 0.f;
  for (int k = 0; k < 64; k++) peak = fmaxf(peak, row[k]);
  if (!shifted) peak = 0.f;
  for (int k = 0; k < 64; k++) total += expf(row[k] - peak);
  out[blockIdx.x * 64 + threadIdx.x] = expf(row[threadIdx.x] - peak) / total;
}
