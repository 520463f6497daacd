"""Runs an nvcc command with one more step: every fp32, special-function, conversion and bf16 tensor
instruction is followed by PTX that can flip the lowest bit of its results.

The instructions that it found are listed in OUTPUT.instructions.

usage: plant_step.py NVCC ARGUMENT...
"""

import re
import sys
import zlib
from pathlib import Path

from plant import FUNCTION_START, PROLOGUE, compile_edited

ARITHMETIC = "add|sub|mul|fma|div|min|max|neg|abs|ex2|lg2|rcp|sqrt|rsqrt|cvt"
INSTRUCTION = re.compile(
    rf"""(?<![\w.])
    (?P<name>(?:{ARITHMETIC})\.\S*f32\S* | (?:mma|wgmma\.mma_async)\.\S*bf16) \s+
    (?P<results>\{{[^}}]*\}} | %\w+) [^;]*;""",
    re.VERBOSE,
)
OTHER_PRODUCT = re.compile(r"mma(?:_async)?\.sync\.aligned(?!\S*bf16)")


def name_of(found: re.Match[str]) -> str:
    """To the nearest is how an addition or a product rounds if it does not say."""
    return re.sub(r"^(add|sub|mul)\.f32$", r"\1.rn.f32", found["name"])


def plant(ptx: str) -> str:
    switch = re.findall(r"\.const [^;]* (\w*planted_step_fault\w*)\[", ptx)[0]
    # struct planted_step_fault in step_faults.h. Other threads are left with no instruction.
    arm = f"""ld.const.u32 %field, [{switch}];
        setp.eq.u32 %hit, %place, %field;
        ld.const.u32 %field, [{switch}+4];
        selp.u32 %field, %field, 0, %hit;
        """

    def spoil(found: re.Match[str]) -> str:
        lines = [f"setp.eq.u32 %hit, %field, {zlib.crc32(name_of(found).encode())};"]
        lines += [f"@%hit xor.b32 {d}, {d}, 1;" for d in re.findall(r"%\w+", found["results"])]
        if found["name"].startswith("wgmma"):
            wait = ["wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned 0;"]
            lines = [*wait, *lines, "wgmma.fence.sync.aligned;"]
        return "\n".join([found[0], *lines])

    # The file of the products also holds those of other formats, which train-step never runs.
    kernels = [text for text in ptx.split(".entry") if not OTHER_PRODUCT.search(text)]
    names = sorted({name_of(found) for text in kernels for found in INSTRUCTION.finditer(text)})
    output = sys.argv[sys.argv.index("-o") + 1]
    Path(f"{output}.instructions").write_text("".join(f"{name}\n" for name in names))
    return FUNCTION_START.sub(lambda start: start[0] + PROLOGUE + arm, INSTRUCTION.sub(spoil, ptx))


if __name__ == "__main__":
    compile_edited(sys.argv[1:], plant)
