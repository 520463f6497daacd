#include "gemm_tensor_cores.h"

// No plan chooses a kernel that has no launcher.
#define ABSENT(name) gemm_launcher *const name = NULL;
KERNELS_NOT_SIMULATED(ABSENT)
