// Enough for a file that sets cuBLASLt up to compile. A call is reported as unsupported.
#pragma once
#include <cublas_v2.h>

typedef struct cublasLtContext* cublasLtHandle_t;
extern "C" cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle);
extern "C" cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle);
