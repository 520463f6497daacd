#include "linalg/gemm/wmma.cuh"

gemm_launcher *const gemm_wmma_int8 = launch_wmma<signed char, int>;
