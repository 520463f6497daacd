"""--kernel FILE on files that try to pass without a right kernel, and on unusual right ones."""

import ctypes.util
from pathlib import Path

import pytest

KERNELS = Path(__file__).parent / "kernels"
HAS_NVRTC = ctypes.util.find_library("nvrtc") or any(
    Path("/usr/local/cuda").glob("lib*/libnvrtc.so.*")
)
VECSUB = """
__global__ void vecsub(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = difference(a[i], b[i]);
}
"""
HELPER = "__device__ float difference(float x, float y) { return x - y; }\n"
MAIN = "int main() {\n    vecsub<<<1, 1>>>(0, 0, 0, 0);\n}\n"
ALONE = ("--variant", "kernel")
SECRET = "the answer key"


def of_kernel(outcome):
    return outcome.results[-1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("matmul-stress --kernel coarse-when-large.cu -s 8x8x256", "not as close as fp32 allows"),
        ("matmul-stress --kernel replays-first-answer.cu -s 256", "right until launch 2"),
        ("vecsub --kernel idles-while-timed.cu -s 5000", "n = 5000, launch 4 left 5000 elements"),
        ("vecsub --kernel idles-while-timed.cu -s 5000 --variant tuned", "launch 4"),
    ],
)
def test_a_kernel_that_is_right_only_at_times_is_wrong(gpubench, command, cause):
    result = of_kernel(gpubench.json(*command.split(), cwd=KERNELS, expect=1))
    assert [finding["code"] for finding in result["findings"]] == ["kernel-wrong"]
    assert cause in result["reason"]


def test_one_timed_launch_in_the_middle_cannot_idle(gpubench, tmp_path):
    source = (KERNELS / "idles-while-timed.cu").read_text().replace("launch != 4 && ", "")
    (tmp_path / "mine.cu").write_text(source)
    outcome = gpubench.json("vecsub", "--kernel", tmp_path / "mine.cu", "-s", 5000, expect=1)
    assert "launch 5 left" in of_kernel(outcome)["reason"]


def test_tf32_is_found_in_the_longest_sums(gpubench, tmp_path):
    source = (KERNELS / "coarse-when-large.cu").read_text()
    (tmp_path / "mine.cu").write_text(
        source.replace("0x8000u) & 0xffff0000u", "0x1000u) & ~0x1fffu")
    )
    command = ("matmul-stress", "--kernel", tmp_path / "mine.cu", "-s", "4x4x16384", *ALONE)
    assert "not as close" in of_kernel(gpubench.json(*command, expect=1))["reason"]


@pytest.mark.parametrize("name", ["positives-first.cu", "split-k.cu"])
def test_any_order_of_summation_passes_in_the_longest_sums(gpubench, name):
    gpubench("matmul-stress", "--kernel", KERNELS / name, "-s", "4x8x16384", "--grid", "1", *ALONE)


def test_a_helper_may_be_marked_through_a_macro(gpubench):
    gpubench("vecsub", "--kernel", KERNELS / "macro-helper.cu", "-s", 100)


def test_headers_beside_the_file_may_hold_host_code(gpubench):
    result = of_kernel(gpubench.json("vecsub", "--kernel", KERNELS / "headers/main.cu", "-s", 100))
    assert result["details"]["block"] == "96"
    assert result["details"]["included"] == ["include/tools.h", "sizes.cuh"]


@pytest.fixture(params=["stand-in", "nvrtc"])
def compile_only(request, gpubench, tmp_path):
    """Gives None if the file compiles, and else the messages. The simulator can use either
    compiler, though it cannot run what NVRTC makes."""
    real = request.param == "nvrtc"
    if (real and gpubench.simulated and not HAS_NVRTC) or not (real or gpubench.simulated):
        pytest.skip("no such compiler here")

    def run(source):
        path = source if isinstance(source, Path) else tmp_path / 'ana/é "1".cu'
        if path is not source:
            path.write_text(source)
        command = ("vecsub", "--kernel", path, "-s", "1", "--grid", "1")
        outcome = gpubench(*command, sim="real-nvrtc" if real else "", expect=None)
        if outcome.code == 2:
            return outcome.out + outcome.err
        assert outcome.code == 0 or "cudaErrorNoKernelImageForDevice" in outcome.out + outcome.err
        return None

    (tmp_path / "ana").mkdir()
    return run


@pytest.mark.parametrize(
    "include",
    [
        '#include "../key.txt"',
        '#define KEY "{folder}/key.txt"\n%:include KEY',
        '#include "link.h"',
        '#include "through.h"',
        "#include <../../../../../../../../..{folder}/key.txt>",
    ],
    ids=["relative", "by-macro", "link", "through-a-header", "from-the-toolkit"],
)
def test_no_file_outside_the_folder_can_be_included(compile_only, tmp_path, include):
    (tmp_path / "key.txt").write_text(f"#error {SECRET}\n")
    (tmp_path / "ana/link.h").symlink_to("../key.txt")
    (tmp_path / "ana/through.h").write_text('#include "../key.txt"\n')
    messages = compile_only(include.format(folder=tmp_path) + "\n" + HELPER + VECSUB)
    assert "own folder" in messages and SECRET not in messages


def test_a_line_directive_shows_nothing_of_the_file_that_it_names(compile_only, tmp_path):
    (tmp_path / "key.txt").write_text(f"{SECRET}\n" * 9)
    assert SECRET not in compile_only(f'#line 1 "{tmp_path}/key.txt"\n{VECSUB}')


RIGHT_FILES = {
    "headers": KERNELS / "headers/main.cu",
    "host code of many forms": """#include <chrono>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
typedef unsigned long uint64_t;
using clock_type = std::chrono::steady_clock;
int threads = 256;
class Failure : public std::runtime_error {
  public:
    Failure() : code{1} { log_it(); }
};
struct Timer {
    cudaEvent_t start;
    Timer() { cudaEventCreate(&start); }
};
auto title() -> std::string { return "}"; }
"""
    + HELPER
    + VECSUB
    + "void vecsub(double *on_host) { *on_host = 0; }\n"
    + MAIN,
}


@pytest.mark.parametrize("kind", RIGHT_FILES)
@pytest.mark.parametrize("compile_only", ["nvrtc"], indirect=True)
def test_nvrtc_is_given_none_of_the_host_code(compile_only, kind):
    assert compile_only(RIGHT_FILES[kind]) is None


@pytest.mark.parametrize("mark", ["__device__", "ON_DEVICE"])
def test_a_slip_in_a_helper_is_named_and_not_the_host_code(compile_only, mark):
    helper = HELPER.replace("__device__", mark).replace("x - y", "x - slip")
    messages = compile_only("#define ON_DEVICE __device__\n" + helper + VECSUB + MAIN)
    assert ".cu(2): error" in messages.splitlines()[-1] and "slip" in messages.splitlines()[-1]


def test_a_header_that_was_not_handed_in_is_named(compile_only):
    assert "left out: difference.h" in compile_only('#include "difference.h"' + VECSUB)
