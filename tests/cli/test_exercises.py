"""--kernel FILE and --starter: honest kernels pass, and each usual mistake is named."""

import re
import time

import pytest
from harness import ROOT, alone

SMALL = {"vecsub": "5000", "matadd-managed": "96x40", "matmul-stress": "40"}
TILED = (ROOT / "docs/labs/answers/matmul-tiled.cu").read_text()
VECSUB = """__global__ void vecsub(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] - b[i];
}"""
STORE = "c[i] = a[i] - b[i];"


@pytest.fixture
def submit(gpubench, tmp_path):
    """Runs a kernel: `source`, or else the starter, after replacing each old text by the new."""

    def run(workload, *options, source=None, edits=(), expect=0, **settings):
        source = source or gpubench(workload, "--starter").out
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        path = tmp_path / "mine.cu"
        path.write_bytes(source.encode())
        size = () if "-s" in options else ("-s", SMALL[workload])
        return gpubench.json(workload, "--kernel", path, *size, *options, expect=expect, **settings)

    return run


def of_kernel(outcome):
    (result,) = (result for result in outcome.results if result["variant"] == "kernel")
    return result


def codes(outcome):
    return re.findall(r'"code": ?"(.*?)"', outcome.out)


@pytest.mark.parametrize("workload", SMALL)
def test_the_starter_passes_beside_our_kernels(submit, workload):
    naive, tuned, kernel = submit(workload).results
    assert [result["variant"] for result in (naive, tuned, kernel)] == ["naive", "tuned", "kernel"]
    assert {result["status"] for result in (naive, tuned, kernel)} == {"pass"}
    metrics = kernel["metrics"]
    assert metrics["tuned_ratio"] == pytest.approx(
        tuned["metrics"]["kernel_seconds"] / metrics["kernel_seconds"]
    )
    assert 0 < metrics["peak_ratio"] < 1
    assert len(kernel["details"]["sizes_passed"]) >= 6


MISTAKES = {
    "no bounds check": (
        "vecsub",
        ("if (i < n)", ""),
        r"n = 4099, the kernel wrote past the end of c, to 29 elements from c\[4099\] on",
    ),
    "one too far": ("vecsub", ("i < n", "i <= n"), r"past the end of c, to 1 element from"),
    "grid rounded down": (
        "vecsub",
        ("(n + block.x - 1)", "n"),
        r"n = 4099, the last 3 elements of c were never written, starting at c\[4096\]",
    ),
    "no block index": (
        "vecsub",
        ("blockIdx.x * blockDim.x + ", ""),
        "the last 4064 elements of c were never written.*both blockIdx and threadIdx",
    ),
    "operands swapped": (
        "vecsub",
        ("a[i] - b[i]", "b[i] - a[i]"),
        "c is b - a, and should be a - b",
    ),
    "subtracts from c": ("vecsub", ("c[i] =", "c[i] -="), "reads c before it has set it"),
    "writes nothing": ("vecsub", ("c[i] =", "c[i] =="), "no element of c was written"),
    "reads a neighbour": ("vecsub", ("b[i];", "b[i + 1];"), "NaN.*reads outside a or b"),
    "writes an input": (
        "vecsub",
        ("const float *", "float *", STORE, "c[i] = a[i] -= b[i];"),
        "changed 4096 elements in or next to the input a",
    ),
    "writes before c": ("vecsub", ("c[i] =", "c[i - 1] ="), r"before the start of c.*c\[-1\]"),
    "block too large": ("matadd-managed", ("dim3(2, 32)", "dim3(64, 64)"), "64x64 threads cannot"),
    "swapped indices": (
        "matadd-managed",
        ("c[i] =", "c[x * ny + y] ="),
        r"c is the transpose of the answer.* c\[1\] \(row 0, column 1\)",
    ),
    "swapped bounds": (
        "matadd-managed",
        ("x < nx && y < ny", "x < ny && y < nx"),
        "nx = 128, ny = 64, the last 64 columns of c were never written",
    ),
    "adds to c": (
        "matmul-stress",
        ("c[row * n + column] = sum", "c[row * n + column] += sum"),
        "c is right only if it starts as zeros",
    ),
    "assigns the sum": ("matmul-stress", ("sum +=", "sum ="), "only the last of its k products"),
    "integer sum": ("matmul-stress", ("float sum", "int sum"), "only whole numbers"),
    "b transposed": (
        "matmul-stress",
        ("b[i * n + column]", "b[column * k + i]"),
        "a times the transpose of b",
    ),
    "drops the last tile": (
        "matmul-stress",
        ("i < k;", "i < k / 16 * 16;"),
        "k = 35, each sum stops after 32 of its 35 terms",
    ),
    "fewer bits": (
        "matmul-stress",
        ("a[row * k + i]", "__int_as_float(__float_as_int(a[row * k + i]) & ~0x1fff)"),
        "not as close as fp32 allows",
    ),
}


def assert_wrong(outcome, pattern):
    result = of_kernel(outcome)
    assert result["status"] == "fail"
    assert re.search(pattern, result["reason"]), result["reason"]
    assert result["metrics"]["kernel_seconds"] is None
    assert set(codes(outcome)) == {"kernel-wrong"}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(submit, mistake):
    workload, edits, pattern = MISTAKES[mistake]
    assert_wrong(submit(workload, edits=edits, expect=1), pattern)


@pytest.mark.parametrize("barrier", ["// the tiles are full", "// every thread is done"])
def test_a_missing_barrier_is_a_race(gpubench, submit, barrier):
    size = "40" if gpubench.simulated else "2048"
    edits = (f"__syncthreads(); {barrier}", "//")
    outcome = submit("matmul-stress", "-s", size, source=TILED, edits=edits, expect=1)
    assert_wrong(outcome, r"differs from run to run: a race\?.*__syncthreads")


def test_an_early_return_from_a_tile_is_traced_to_the_edge(submit):
    edits = ("float sum = 0;", "if (row >= m || column >= n) return; float sum = 0;")
    outcome = submit("matmul-stress", source=TILED, edits=edits, expect=1)
    assert_wrong(outcome, "m = 67.*past the edge.*return early")


@pytest.mark.gpu_only
def test_a_sum_that_is_never_set_fails_even_when_lucky(submit):
    outcome = submit("matmul-stress", edits=("float sum = 0;", "float sum;"), expect=1)
    assert_wrong(outcome, "never set.*start at 0")


def test_a_mistake_only_at_the_timed_size_is_found(submit):
    edits = ("if (i < n)", "if (i < n && !(n == 5000 && i == 77))")
    assert_wrong(
        submit("vecsub", edits=edits, expect=1), r"n = 5000, 1 element .* was never.*\[77\]"
    )


@alone
def test_a_crash_is_the_kernels_fault(submit, card):
    outcome = submit("vecsub", edits=("c[i] =", "c[i + (1LL << 40)] ="), expect=1)
    assert [result["status"] for result in outcome.results] == ["pass", "pass", "fail"]
    assert re.search("n = 4096, the kernel crashed.*far outside", of_kernel(outcome)["reason"])
    assert set(codes(outcome)) == {"kernel-fault"}


@pytest.mark.sim_only
def test_an_ecc_error_during_the_kernel_is_still_the_gpus_fault(gpubench, tmp_path):
    (tmp_path / "mine.cu").write_text(VECSUB)
    command = ("vecsub", "--kernel", tmp_path / "mine.cu", "-s", "64")
    call = gpubench.call_number("cudaLaunchKernelEx", *command, nth=-1)
    outcome = gpubench.json(*command, sim=f"fail-call={call},fail-code=214", expect=1)
    assert "ECC" in of_kernel(outcome)["reason"]
    assert "kernel-fault" not in codes(outcome)


@alone
def test_an_endless_loop_ends_by_the_deadline(submit, card):
    seconds = 5
    edits = (STORE, f"for (volatile int j = 0; j < n;) {STORE}")
    start = time.monotonic()
    outcome = submit("vecsub", "--timeout", f"{seconds}s", edits=edits, expect=1)
    assert time.monotonic() - start < seconds + 3
    assert re.search("n = 4096.*endless loop", of_kernel(outcome)["reason"])
    assert set(codes(outcome)) == {"kernel-fault"}


def test_a_product_need_not_be_square(submit):
    assert {result["status"] for result in submit("matmul-stress", "-s", "9x40x21").results} == {
        "pass"
    }


@pytest.mark.sim_only
def test_compare_does_not_hold_a_wrong_kernel_against_the_gpu(gpubench, submit, tmp_path):
    saved = tmp_path / "run.json"
    submit("vecsub", "-o", saved, edits=("i < n", "i <= n"), expect=1)
    assert "kernel-wrong" not in gpubench("compare", saved).out


def test_another_order_of_summation_passes(submit):
    edits = ("int i = 0; i < k; i++", "int i = k - 1; i >= 0; i--", "const float *b", "float *b")
    assert of_kernel(submit("matmul-stress", edits=edits))["metrics"]["mismatches"] == 0


def test_a_file_as_students_save_it_passes_and_its_printf_leaves_the_report_whole(submit):
    source = (
        '\ufeff#include <stdio.h>\n#include <stdint.h>\n#include "cuda_runtime.h"\nextern "C" '
        + VECSUB.replace("*c", "*__restrict__ c").replace(
            "if (", 'if (i == 0 && n == 1) printf("hello\\n");\n    uint32_t j = i; if (j >= 0 && '
        )
        + " // no end of line"
    ).replace("\n", "\r\n")
    outcome = submit("vecsub", source=source)
    assert of_kernel(outcome)["details"]["block"] == "256"
    assert "hello" in outcome.err


PROGRAM = f"""#include <float.h>
#include <chrono>
#include <vector>
using namespace std;
using std::cout;
const char *title = "vecsub";
const int WIDTH = 64;
typedef struct {{ float x; }} Cell;
struct alignas(8) Pair {{ Cell left, right; }};
int calls = 0; // a }} in a comment
void report(const char *text);
template <typename T> __device__ T minus_(T x, T y) {{ return FLT_MAX > 0 ? x - y : 0; }}
__global__ void unused(float *c) {{ c[0] = sizeof(Pair); }}
static void launch(float *d) {{ unused<<<1, 1'024>>>(d); }}
{VECSUB.replace("a[i] - b[i]", "minus_(a[i], b[i])")}
int main() {{
#define LAUNCH_BLOCK WIDTH
    vector<float> host(calls, '}}');
    report("}} __global__");
    vecsub<<<1, WIDTH>>>(0, 0, 0, 0);
}}"""


def test_a_whole_program_pasted_from_a_slide_passes_without_its_host_code(submit):
    source = PROGRAM.replace("    ", "\u00a0" * 4).replace("\n", "\r")
    assert of_kernel(submit("vecsub", source=source))["details"]["block"] == "64"


def test_a_kernel_that_needs_the_launch_in_its_main_is_told_so(submit):
    edits = ("#define LAUNCH_BLOCK WIDTH", "", "blockDim.x", "WIDTH")
    outcome = submit("vecsub", source=PROGRAM, edits=edits, expect=1)
    assert_wrong(outcome, "blocks of 256 .your host code is not run; define LAUNCH_BLOCK")


@alone
def test_a_failed_assert_is_the_kernels_fault(submit, card):
    source = "#include <assert.h>\n" + VECSUB.replace("if (", "assert(i != 7); if (")
    outcome = submit("vecsub", source=source, expect=1)
    assert "assert() in it failed" in of_kernel(outcome)["reason"]
    assert set(codes(outcome)) == {"kernel-fault"}


@pytest.mark.sim_only
def test_a_division_by_zero_is_the_kernels_fault(submit):
    outcome = submit("vecsub", edits=("a[i]", "a[i / (int)blockIdx.y]"), expect=1)
    assert set(codes(outcome)) == {"kernel-fault"}


@pytest.mark.sim_only
def test_compare_does_not_hold_a_slow_kernel_against_the_gpu(gpubench, submit, tmp_path):
    saved = tmp_path / "run.json"
    outcome = submit("vecsub", "-o", saved, "--require", "vecsub.kernel.tuned_ratio>9", expect=1)
    assert set(codes(outcome)) == {"kernel-slow"}
    assert "misses" not in gpubench("compare", saved).out


def test_the_command_line_chooses_the_block_and_the_grid(submit):
    edits = ("if (i < n)", "for (; i < n; i += gridDim.x * blockDim.x)")
    outcome = submit("vecsub", "--block", "64,128", "--grid", "3", edits=edits)
    launches = [(r["details"]["grid"], r["details"]["block"]) for r in outcome.results[2:]]
    assert launches == [("3", "64"), ("3", "128")]


def test_a_grid_for_one_size_is_not_tried_on_larger_ones(submit):
    outcome = submit("vecsub", "-s", "1024", "--threads", "256", "--grid", "4", source=VECSUB)
    assert of_kernel(outcome)["details"]["sizes_passed"] == ["n = 1022", "n = 33", "n = 1"]


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        (("b[i];", "bb[i];"), r"mine\.cu[:(]3.*error.*bb"),
        (("void vecsub", "void subtract"), r"defines __global__ void vecsub\(const float \*a,"),
        (("{\n    int i", ";\n/*", "b[i];\n}", "*/"), "declared but has no body"),
        (("b[i];\n}", "b[i];"), "every { has its }"),
        (("int n)", "size_t n)"), r"other parameters.*float \*c, int n\)"),
    ],
)
def test_a_file_that_does_not_compile_exits_2(submit, edits, words):
    outcome = submit("vecsub", "--quiet", source=VECSUB, edits=edits, expect=2)
    assert re.search(words, outcome.err), outcome.err
    assert outcome.out == ""


@pytest.mark.sim_only
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("vecsub --kernel absent.cu", "No such file"),
        ("vecsub --kernel .", "Is a directory"),
        ("vecsub --kernel wide.cu", "save it as UTF-8"),
        ("vecsub --kernel huge.cu", "limit of 1 MiB"),
        ("vecsub --kernel mine.cu --grid 0", "--grid"),
        ("vecsub --kernel mine.cu --starter", "not both"),
        ("matmul-stress --block 8x8", "needs --kernel"),
        ("matmul-stress --kernel mine.cu --precision bf16", "fp32"),
        ("matadd-managed --kernel mine.cu 16", "an int can index"),
    ],
)
def test_bad_input_is_refused_before_any_gpu_is_used(gpubench, tmp_path, arguments, words):
    (tmp_path / "mine.cu").write_text(VECSUB)
    (tmp_path / "wide.cu").write_text(VECSUB, encoding="utf-16")
    (tmp_path / "huge.cu").write_text(VECSUB + " " * 2**20)
    assert words in gpubench(*arguments.split(), cwd=tmp_path, sim="no-driver", expect=2).err


@pytest.mark.sim_only
def test_a_missing_nvrtc_says_how_to_get_it(submit):
    assert "pip install nvidia-cuda-nvrtc" in submit("vecsub", sim="no-nvrtc", expect=3).err


def test_an_injected_fault_fails_every_kernel(submit):
    outcome = submit("matmul-stress", "--inject-fault=41", expect=1)
    assert [result["metrics"]["mismatches"] for result in outcome.results] == [1, 1, 1]
    assert "(row 1, column 1)" in of_kernel(outcome)["reason"]
