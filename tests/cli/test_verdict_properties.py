"""Seeded mixtures of faults, cards, neighbours and commands. `--whole-sweep` tries many more."""

import json
import random
from dataclasses import dataclass

import pytest
from test_cards import CARDS, SMALL

pytestmark = pytest.mark.sim_only

SAMPLE, WHOLE_SWEEP = 20, 1500

COMMANDS = {
    "check": "check",
    "health": "health",
    "memtest": "memtest -s 16K --variant inversions-random",
    "coretest": "coretest --variant fp32,speed --instruction fma.rn.f32",
    "matmul-stress": "matmul-stress --precision fp32 --duration 1ms",
    "bandwidth": "bandwidth",
    "links": "links",
}


@dataclass(frozen=True)
class Fault:
    setting: str
    subject: str
    commands: tuple[str, ...]  # besides `check`, those that must find it


FAULTS = [
    Fault("bad-sm@{}=1", "arithmetic", ("coretest", "matmul-stress")),
    Fault("wrong-instruction@{}=fma.rn.f32", "arithmetic", ("coretest",)),
    Fault("stuck-high@{}=8192", "memory", ("memtest",)),
    Fault("dead-word@{}=8192", "memory", ("memtest",)),
    Fault("remap-failed@{}", "records", ("health", "memtest", "bandwidth")),
    Fault("ecc-uncorrectable@{}=1", "records", ("health", "coretest")),
    Fault("temperature@{}=99", "records", ("health", "matmul-stress")),
    Fault("xid@{}=48", "records", ("memtest", "matmul-stress")),
    Fault("kernel-percent@{}=15", "speed", ("matmul-stress",)),
    Fault("copy-percent@{}=30", "speed", ("bandwidth",)),
    Fault("slow@{}=6", "speed", ("bandwidth", "matmul-stress")),
    Fault("slow-sm@{}=1", "speed", ("coretest",)),
    Fault("sm-mhz@{}=300", "speed", ("coretest",)),
    Fault("pcie-width@{}=2", "host_link", ("bandwidth",)),
    Fault("peer-corrupt@{}", "peer_links", ("links",)),
]
IDLE = ["busy=77,utilization=0,busy-mib=1", "busy=77,utilization=0,busy-mib=1,mps"]
# What keeps gpubench from seeing some faults. It must then say so.
BLINDFOLDS = ["nvml-missing", "nvml-start-code=18", "nvml-code=9", "time-share=40", "busy=4242"]
MODES = ["mig", "vgpu", "wsl", "confidential"]
INTEGRATED = {"gb10", "orin"}


@dataclass
class Case:
    command: str
    settings: list[str]
    fault: Fault | None
    sick: int | None
    blindfolded: bool
    lacks_something: bool


def draw(seed):
    rng = random.Random(seed)
    fault = rng.choice([*FAULTS, None, None, None, None])
    command = rng.choice(["check", *(fault.commands * 3 if fault else COMMANDS)])
    between_gpus = command == "links" or (fault and fault.subject == "peer_links")
    gpus = 3 if between_gpus else rng.choice([1, 1, 2])
    card = rng.choice([card for card in CARDS if not between_gpus or card not in INTEGRATED])
    mode = None if between_gpus else rng.choice([*MODES, *[None] * 12])
    neighbour = rng.choice([*IDLE, *IDLE, *BLINDFOLDS, *[""] * 8])
    sick = rng.randrange(gpus) if fault else None
    settings = [f"gpus={gpus}", f"card={card}", SMALL, mode, neighbour]
    settings.append(fault and fault.setting.format(sick))
    lacks_something = bool(mode) or card in INTEGRATED
    # A slice has no utilisation of its own, so a process on it cannot be seen to be idle.
    blindfolded = neighbour in BLINDFOLDS or (mode, neighbour) == ("mig", IDLE[0])
    return Case(command, list(filter(None, settings)), fault, sick, blindfolded, lacks_something)


def pytest_generate_tests(metafunc):
    count = WHOLE_SWEEP if metafunc.config.getoption("--whole-sweep") else SAMPLE
    metafunc.parametrize("seed", range(count))


def is_excused(case, verdict):
    """The GPU's kind, or a blindfold that the command has no duty to report, hides the fault."""
    subject = case.fault.subject
    if case.lacks_something and subject in ("speed", "host_link"):
        return bool(verdict["not_tested"])
    from_nvml = subject in ("records", "host_link")
    if from_nvml and case.command not in ("check", "health"):
        return any("sensors cannot be read" in gap for gap in verdict["not_tested"])
    return verdict["evidence"].get("records") == "not-applicable" and from_nvml


def test_no_sick_card_passes_cleanly_and_no_healthy_one_fails(gpubench, tmp_path, seed):
    case = draw(seed)
    saved = tmp_path / "run.json"
    arguments = (*COMMANDS[case.command].split(), "-d", "all", "-o", saved)
    arguments += () if case.command == "health" else ("--seed", seed + 1)
    line = gpubench(*arguments, "--format", "line", sim=",".join(case.settings), expect=None).out
    story = f"{case}\n{line}"
    for gpu, verdict in enumerate(json.loads(saved.read_text())["verdicts"]):
        clean = verdict["status"] == "pass" and not verdict["findings"]
        alarms = {finding["code"] for finding in verdict["findings"]} - {"partial-load"}
        if clean:
            assert set(verdict["evidence"].values()) <= {"shown", "not-applicable"}, story
            assert "shown" in verdict["evidence"].values(), story
        if gpu != case.sick:
            assert verdict["status"] != "fail", story
            assert case.blindfolded or (verdict["status"], alarms) == ("pass", set()), story
        elif case.blindfolded or case.lacks_something:
            assert alarms or is_excused(case, verdict), story
        else:
            assert verdict["evidence"][case.fault.subject] == "failed", story
        if verdict["status"] == "fail":
            assert line.startswith(f"FAIL (simulated): GPU {gpu} "), story
