"""Runs an nvcc command with one more step: between the compiler and the assembler, every
instruction of coretest's table is followed by PTX that can flip the lowest bit of its result.

usage: plant.py NVCC ARGUMENT...
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MARK = re.compile(r"^\s*// row (\d+) gives (.+) from (.+)$", re.MULTILINE)
FUNCTION_START = re.compile(r"^\{$", re.MULTILINE)

# struct planted_fault in faults.h.
PLACE, MASK, PATTERN, WEIGHTS, FAULT_BYTES = 0, 4, 8, 12, 44
WEIGHED_RESULT = 3

PROLOGUE = """
.reg .b32 %place, %sum, %low, %high, %field;
.reg .pred %hit;
mov.u32 %place, %smid;
mov.u32 %low, %warpid;
and.b32 %low, %low, 3;
mad.lo.u32 %place, %place, 4, %low;
mov.u32 %low, %laneid;
mad.lo.u32 %place, %place, 32, %low;
add.u32 %place, %place, 1;
"""


def bits_of(register: str) -> int:
    return 16 if register.startswith("%rs") else 64 if register.startswith("%rd") else 32


def spoil(switch: str, row: int, result: str, operands: list[str]) -> list[str]:
    def load(offset: int) -> str:
        return f"ld.const.u32 %field, [{switch}+{row * FAULT_BYTES + offset}];"

    lines = ["mov.u32 %sum, 0;"]
    for index, register in [*enumerate(operands), (WEIGHED_RESULT, result)]:
        bits = bits_of(register)
        if bits == 64:
            lines.append(f"mov.b64 {{%low, %high}}, {register};")
        else:
            lines.append(f"cvt.u32.u{bits} %low, {register};")
        for half, word in enumerate(["%low", "%high"] if bits == 64 else ["%low"]):
            lines += [
                load(WEIGHTS + 8 * index + 4 * half),
                f"mad.lo.u32 %sum, {word}, %field, %sum;",
            ]
    return [
        *lines,
        load(MASK),
        "and.b32 %sum, %sum, %field;",
        load(PLACE),
        "setp.eq.u32 %hit, %place, %field;",
        load(PATTERN),
        "setp.eq.and.u32 %hit, %sum, %field, %hit;",
        f"@%hit xor.b{bits_of(result)} {result}, {result}, 1;",
    ]


def plant(ptx: str) -> str:
    switch = re.findall(r"\.const [^;]* (\w*planted_faults\w*)\[", ptx)[0]

    def after(mark: re.Match[str]) -> str:
        row, results, operands = int(mark[1]), mark[2].split(", "), mark[3].split()
        return "\n".join(line for d in results for line in spoil(switch, row, d, operands))

    return MARK.sub(after, FUNCTION_START.sub(lambda start: start[0] + PROLOGUE, ptx))


def compile_in(folder: str, command: list[str], edit: Callable[[str], str]) -> None:
    dry_run = [*command, "--dryrun", "--keep", "--keep-dir", folder]
    listing = subprocess.run(dry_run, capture_output=True, text=True, check=True).stderr
    settings = ""
    for step in re.findall(r"^#\$ (.+)$", listing, re.MULTILINE):
        if setting := re.fullmatch(r"(\w+)=(.*)", step):
            settings += f"export {setting[1]}={shlex.quote(setting[2].strip())}\n"
            continue
        if step.startswith("ptxas"):
            ptx = Path(next(word for word in shlex.split(step) if word.endswith(".ptx")))
            ptx.write_text(edit(ptx.read_text()))
        if not step.startswith("rm "):
            subprocess.run(settings + step, shell=True, check=True)


def compile_edited(command: list[str], edit: Callable[[str], str]) -> None:
    """Runs the nvcc command, with its PTX passed through `edit` before the assembler."""
    with tempfile.TemporaryDirectory() as folder:
        compile_in(folder, command, edit)


if __name__ == "__main__":
    compile_edited(sys.argv[1:], plant)
