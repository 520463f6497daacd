"""The man page and the completion scripts, judged by mandoc and by the shells themselves."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.sim_only


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module")
def options_in_help(gpubench):
    """Each command that --help lists, with the long options that its own --help lists."""
    commands = re.findall(r"^  ([a-z-]+)  +\w", gpubench("--help").out, re.M)
    assert {"scrub", "gaussian", "check", "completion"} <= set(commands)
    pattern = re.compile(r"^ {2}(?:-., | {4})(--[a-z0-9-]+)", re.M)
    unlisted = {"--help", "--usage", "--version"}
    return {c: set(pattern.findall(gpubench(c, "--help").out)) - unlisted for c in commands}


def mandoc(page, *options):
    return subprocess.run(["mandoc", *options], input=page, capture_output=True, text=True)


@needs("mandoc")
def test_the_man_page_is_well_formed(gpubench):
    complaints = mandoc(gpubench("manual").out, "-T", "lint", "-W", "warning").stdout.splitlines()
    assert [line for line in complaints if "missing date" not in line] == []


@needs("mandoc")
def test_the_man_page_describes_every_option_of_every_command(gpubench, options_in_help):
    text = re.sub(
        ".\b", "", mandoc(gpubench("manual").out, "-T", "ascii", "-O", "width=1000").stdout
    )
    shared, commands = text.split("\nCOMMANDS\n")
    _, *parts = re.split(r"^   ([a-z-]+).*\n", commands.split("\nEXIT STATUS")[0], flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert sections.keys() == options_in_help.keys()
    entry = re.compile(r"^ {7}(?:-., )?(--[a-z0-9-]+)", re.M)
    for command, section in sections.items():
        borrowed = set("".join(re.findall("Shared options:(.*)", section)).split())
        assert borrowed <= set(entry.findall(shared))
        assert borrowed | set(entry.findall(section)) == options_in_help[command]


def test_bash_offers_every_option_of_every_command(gpubench, options_in_help):
    script = gpubench("completion", "bash").out
    for command, options in options_in_help.items():
        ask = (
            f'COMP_WORDS=(gpubench {command} --) COMP_CWORD=2; _gpubench; echo "${{COMPREPLY[@]}}"'
        )
        offered = subprocess.check_output(["bash"], input=script + ask, text=True)
        assert set(offered.split()) == options | {"--help"}


class Terminal:
    """An interactive shell in which `gpubench` prints the arguments that Tab left it."""

    def __init__(self, command, setup, folder):
        self.keyboard, screen = pty.openpty()
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", *command],
            **dict.fromkeys(("stdin", "stdout", "stderr"), screen),
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb"},
        )
        os.close(screen)
        self.type(f"{setup}; gpubench() {{ printf '<%s|' got \"$@\"; echo '>'; }}; gpubench")

    def type(self, keys):
        os.write(self.keyboard, f"{keys}\n".encode())
        shown = ""
        while not (answer := re.search(r"<got\|(.*)>", shown)):
            assert select.select([self.keyboard], [], [], 60)[0], shown
            shown += os.read(self.keyboard, 4096).decode()
        return re.findall(r"<(.*?)\|", answer[1])

    def close(self):
        self.shell.kill()
        self.shell.wait()
        os.close(self.keyboard)


SHELLS = {
    "bash": (["bash", "--norc"], "source ./_gpubench"),
    "zsh": (["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}
TYPED = {
    "matm\t": ["matmul-stress"],
    "vecsub --sect\t3": ["vecsub", "--sections", "3"],
    "vecsub --variant tu\t": ["vecsub", "--variant", "tuned"],
    "vecsub --variant=cpu,hal\t": ["vecsub", "--variant", "cpu,halves"],
    "matmul-stress --precision bf\t": ["matmul-stress", "--precision", "bf16"],
    "check --level st\t": ["check", "--level", "standard"],
    "scrub -q --format pro\t": ["scrub", "-q", "--format", "prometheus"],
    "scrub --size my\t": ["scrub", "--size", "my"],
    "gaussian -f my\t": ["gaussian", "-f", "my system.txt"],
    "report my\t": ["report", "my system.txt"],
    "completion z\t": ["completion", "zsh"],
}


@pytest.mark.parametrize("shell", [pytest.param(name, marks=needs(name)) for name in SHELLS])
def test_tab_completes(gpubench, tmp_path, shell):
    (tmp_path / "_gpubench").write_text(gpubench("completion", shell).out)
    (tmp_path / "my system.txt").touch()
    terminal = Terminal(*SHELLS[shell], tmp_path)
    try:
        for keys, arguments in TYPED.items():
            # zsh joins an option to its value with =, where bash leaves a space.
            typed = terminal.type(f"gpubench {keys}")
            assert [part for word in typed for part in word.split("=")] == arguments
    finally:
        terminal.close()


@pytest.mark.parametrize("arguments", [[], ["fish"], ["bash", "zsh"]])
def test_completion_needs_one_known_shell(gpubench, arguments):
    outcome = gpubench("completion", *arguments, expect=2)
    assert "SHELL" in outcome.err or "bash or zsh" in outcome.err
    assert outcome.out == ""


@pytest.mark.parametrize("command", [["manual"], ["completion", "bash"]])
def test_a_full_disk_is_an_error(gpubench, command):
    with open("/dev/full", "w") as full:
        assert "No space left" in gpubench(*command, stdout=full, expect=3).err
