// The precompiled header for a solution's host code, which clang compiles as CUDA.
// It is the usual part of <torch/extension.h>: the whole would add seconds to every compilation.
#include <__clang_cuda_runtime_wrapper.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/cuda.h>
#include <torch/utils.h>

#include <iostream>

#include "kernlark_implicit.h"
#include "kernlark_nvcc.h"
#include "kernlark_streams.h"
