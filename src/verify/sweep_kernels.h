// The kernels that pass over one piece of memory.
#pragma once

#include "verify/fault_log.h"
#include "verify/pattern.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

struct piece {
    struct cell *cells;
    uint64_t first; // the number of cells[0]
    uint64_t count;
};

enum sweep_writes { WRITES_NONE, WRITES_ALL, WRITES_MARKED, WRITES_UNMARKED };

// Each cell in turn is compared with `expected`, then given `next`. A cell with a logged fault is
// left as it is, for a second read. WRITES_MARKED checks nothing.
struct sweep {
    bool checks;
    enum sweep_writes writes;
    bool descending;
    struct pattern expected, next;
};

cudaError_t launch_sweep(struct piece piece, const struct sweep *sweep, struct fault_log *log,
                         cudaStream_t stream);

// Exchanges the piece's two halves.
cudaError_t launch_swap(struct piece piece, cudaStream_t stream);

// Adds the piece's non-zero bytes to *total.
cudaError_t launch_count(struct piece piece, unsigned long long *total, cudaStream_t stream);

C_API_END
