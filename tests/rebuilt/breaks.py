"""Ways to break each portable kernel.

For each file under src/: the black-box tests that should notice, then each break as the text to
find and what replaces it. Where the text occurs several times, a third item says which is meant.
"""

BARRIER = "__syncthreads();"
LU = "test_gaussian.py"
REFINEMENT = "test_gaussian_mixed.py test_gaussian_answers.py"
PRODUCTS = "test_matmul_stress.py test_gaussian.py"
LAYER = "test_train_reference.py test_train_step.py"
MEMORY = "test_scrub.py test_memtest.py"

BREAKS = {
    "workloads/vecsub/kernels.cu": (
        "test_vecsub.py",
        ("c[i] = a[i] - b[i];", "(void)c;"),
        ("x.w - y.w", "x.w - y.z"),
        ("i < end; i += blockDim.x", "i <= end; i += blockDim.x"),
        ("middle + before / 2", "middle + divide_up(before, 2)"),
        ("min_u64(begin + run, section_end)", "min_u64(begin + run, section_end + 1)"),
        ("i = first; i < n", "i = first + 1; i < n"),
    ),
    "workloads/matadd_managed/kernel.cu": (
        "test_matadd_managed.py",
        ("c[i] = a[i] + b[i];", ""),
        ("x >= nx", "x + 1 >= nx", 1),
        ("x >= nx", "x > nx"),
        ("p.x + q.x", "p.x"),
        ("y * nx + x", "y * ny + x"),
    ),
    "workloads/network/kernels.cu": (
        "test_network.py",
        ("share.words[word] -= next.words[word];", "(void)next;"),
        ("i < payload_cells(added)", "i + 1 < payload_cells(added)"),
    ),
    "verify/sweep_kernels.cu": (
        MEMORY,
        ("store(piece.cells + at, pattern_cell(sweep.next, piece.first + at));", ""),
        ("wrong |= at < piece.count", "wrong |= at + 1 < piece.count"),
        ("(a.words[3] ^ b.words[3])", "0"),
        ("sweep.descending ? gridDim.x - 1 - blockIdx.x : blockIdx.x", "blockIdx.x"),
        ("mark < marks.end", "mark + 1 < marks.end"),
        ("store(cells + at, high);", "(void)high;"),
        ("count = warp_sum(count);", ""),
    ),
    "gpu/warp.cuh": (
        MEMORY,
        ("distance > 0; distance /= 2", "distance > 1; distance /= 2"),
    ),
    "verify/fault_log.cuh": (
        MEMORY,
        ("log->first[slot] = {offset, expected, actual, actual};", ""),
        ("slot >= FAULTS_LOGGED", "slot > FAULTS_LOGGED"),
        ("bit == lane", "bit + 1 == lane"),
    ),
    "workloads/scrub/shared_kernel.cu": (
        "test_scrub.py",
        ("memory.words[i] = pattern_word(pattern, memory.first + i);", "(void)pattern;"),
        ("memory.count - 1 - step", "memory.count - step"),
        (BARRIER, "", 0),
        (BARRIER, "", 1),
        ("fill(memory, value);", ""),
    ),
    "linalg/layer/attention.cuh": (
        LAYER,
        ("past_diagonal > 0", "past_diagonal >= 0"),
        ("min(start + length, problem.tokens)", "problem.tokens"),
        ("rows.head / HEADS_PER_GROUP}", "0}"),
    ),
    "linalg/layer/attention_forward.cuh": (LAYER, ("sum[half] *= decay[half];", "")),
    "linalg/layer/attention_sm80.cu": (LAYER, (BARRIER, "", 0), (BARRIER, "", 1)),
    "linalg/layer/rms_norm.cu": (
        LAYER,
        (BARRIER, "", 1),
        ("normed, d_gain[i]);", "normed, 0);"),
    ),
    "linalg/layer/loss.cu": (LAYER, ("item < problem.tokens * row_items", "true")),
    "linalg/layer/adamw.cu": (LAYER, ("ADAMW_DECAY, weight", "0, weight")),
    "linalg/gemm/naive.cu": (
        PRODUCTS,
        ("c[row * n + column] = sum;", ""),
        ("i = 0; i < k", "i = 1; i < k"),
    ),
    "linalg/gemm/tiled.cu": (
        PRODUCTS,
        (BARRIER, ""),
        ("depth = 0; depth < TILE_K", "depth = 1; depth < TILE_K"),
    ),
    "linalg/gemm/simt.cu": (
        PRODUCTS,
        ("i = 0; i < VECTOR_ROWS; i++", "i = 1; i < VECTOR_ROWS; i++"),
        ("WIDTH - 1 - x % WIDTH", "WIDTH - 1 - x % (WIDTH - 1)"),
    ),
    "linalg/gemm/general.cu": (PRODUCTS, ("k = 0; k < gemm.k", "k = 1; k < gemm.k")),
    "linalg/gemm/mainloop.cuh": (
        PRODUCTS,
        (BARRIER, "", 1),
        ("done = 0; done < depth", "done = DEPTH; done < depth"),
        (
            "row < from.rows && column < from.columns",
            "row + 1 < from.rows && column < from.columns",
        ),
    ),
    "linalg/gemm/epilogue.cuh": (
        PRODUCTS,
        ("vector_at(i, j) = batch[r];", ""),
        ("sum *= factor;", ""),
        ("+= widened(residual.at[e]);", "-= widened(residual.at[e]);"),
        ("with_rounding(sum, run.at[e])", "uint32_t{run.at[e]}"),
        (
            "if (row < c.rows && column(e) < c.columns)",
            "if (row + 1 < c.rows && column(e) < c.columns)",
        ),
    ),
    "linalg/gemm/schedule.cuh": (
        PRODUCTS,
        ("slot + gemm.shift", "slot"),
        (
            "index >= schedule.splits * rows * columns",
            "index + 1 >= schedule.splits * rows * columns",
        ),
    ),
    "workloads/matmul_stress/kernels.cu": (
        "test_matmul_stress.py",
        ("word = threadIdx.x; word < row_words", "word = threadIdx.x + 1; word < row_words"),
        ("line-- > first;", "line-- > first + 1;"),
        (
            "product = lane; product < checks.products",
            "product = lane + 1; product < checks.products",
        ),
        ("wrong = !checksum_is_right(&stored);", "wrong = false;"),
        ("record.digest != stored.digest", "record.digest != first->digest"),
        ("place.row) * layout.n + place.column", "place.row) * layout.n + place.column + 1"),
    ),
    "workloads/gaussian/generate.cu": (
        LU,
        ("a[lu_index(&matrix, row, column)] = static_cast<T>(value);", ""),
        ("abs(row - column)", "abs(row - column) + 1"),
    ),
    "linalg/lu/fan.cu": (
        LU,
        ("multiplier(a[i * stride + k], a[k * stride + k])", "a[i * stride + k]"),
        ("j > n", "j >= n"),
    ),
    "linalg/lu/panel.cu": (
        LU,
        ("a[i * stride + j] = factor;", ""),
        ("search.used[p] = true;", ""),
        ("j == k + 1", "j == k + 2"),
        ("a.magnitude == b.magnitude", "a.magnitude >= 0 && b.magnitude >= 0"),
        (BARRIER, "", 0),
        (BARRIER, "", 1),
        ("__syncwarp();", ""),
    ),
    "linalg/lu/laswp_trsm.cu": (
        LU,
        ("column < row && row < lower.order", "column <= row && row < lower.order"),
        ("a[moves.from[j] * stride] = dropping[i];", ""),
        (BARRIER, "", 2),
        (BARRIER, "", 3),
        (BARRIER, "", 4),
    ),
    "linalg/lu/triangular.cu": (
        LU,
        ("x[s] += change;", ""),
        ("row > column", "row > column + 1"),
        (BARRIER, "", 0),
        (BARRIER, "", 1),
    ),
    "linalg/lu/vectors.cu": (
        LU,
        ("from[vectors.rows ? vectors.rows[i] : i]", "from[i]"),
        ("lu_index(&factors, i, i)", "lu_index(&factors, i, i + 1)"),
    ),
    "linalg/lu/split.cu": (
        LU,
        ("third == low_third ? low : high", "third == low_third ? vector_of<__half>{} : high"),
        ("split.scaling->largest_bits = 0;", ""),
    ),
    "linalg/solve/residual.cu": (
        REFINEMENT,
        ("lost += minus_product(-product, a, x);", ""),
        ("job.first_row + top + i", "top + i"),
    ),
    "linalg/solve/vectors.cu": (
        REFINEMENT,
        ("x[i] -= change;", "x[i] += change;"),
        ("batch.weights[i] = weight;", ""),
    ),
}
