#pragma once
#define ON_DEVICE __device__ __forceinline__

template <bool negate> ON_DEVICE float signed_as(float x) { return x; }
template <> ON_DEVICE float signed_as<true>(float x) { return -x; }

ON_DEVICE void put(float* y, int i, float value) { y[i] = value; }
