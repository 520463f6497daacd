#include "linalg/gemm/wmma.cuh"

gemm_launcher *const gemm_wmma_fp16 = launch_wmma<half, float>;
