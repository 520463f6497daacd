// The key of one GPU in a map.
#pragma once

// A GPU is its host and its UUID together, since one that never started has a made-up UUID.
struct gpu_key {
    char text[384];
};

// Either may be NULL.
struct gpu_key gpu_key(const char *host, const char *uuid);
