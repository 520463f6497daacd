// GPUs that have fallen off the bus. CUDA leaves them out, so no worker ever comes to them.
#pragma once

// "GPU 3 (NVML error 999)", or several; empty where there is none.
struct lost_gpus {
    char text[512];
};

// The other GPUs are asked only where NVML counts more than the `visible` that CUDA does, or the
// kernel log names them.
struct lost_gpus lost_gpus_find(int visible);
