"""Outputs during a long run, outputs that block, and outputs that name an input."""

import json
import os
import signal
import time

import pytest

pytestmark = pytest.mark.sim_only
LONG = ("matmul-stress", "-s", 16, "--precision", "fp32", "--memory", "1M", "--duration", "1h")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_long_run_leaves_evidence_when_the_node_dies(gpubench, tmp_path):
    report, metrics = tmp_path / "burn.json", tmp_path / "burn.prom"
    process = gpubench.start(*LONG, "-o", report, "-o", metrics, sim="new-ecc-corrected=1")
    try:
        wait_for(report.exists)
        first = report.read_text()
        wait_for(lambda: report.read_text() != first)
    finally:
        process.kill()
        process.communicate()
    so_far = json.loads(report.read_text())
    assert so_far["status"] == so_far["verdicts"][0]["status"] == "incomplete"
    assert so_far["results"][0]["metrics"]["products_verified"] > 0
    assert 'code="ecc-corrected"' in metrics.read_text()


def test_a_fifo_with_no_reader_costs_neither_the_deadline_nor_the_other_outputs(gpubench, tmp_path):
    os.mkfifo(tmp_path / "stuck.json")
    arguments = ("health", "--timeout", "2s", "-o", "stuck.json", "-o", "kept.json")
    outcome = gpubench.finish(gpubench.start(*arguments, cwd=tmp_path), expect=3, timeout=30)
    assert "stuck.json" in outcome.err and "GPU 0" in outcome.out
    assert json.loads((tmp_path / "kept.json").read_text())["status"] == "pass"


@pytest.fixture
def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    yield writer
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]])
def test_an_unread_pipe_does_not_defeat_the_timeout(gpubench, tmp_path, full_pipe, streams):
    arguments = ("vecsub", "-s", 20, "--timeout", "3s", "-o", tmp_path / "kept.json")
    process = gpubench.start(*arguments, **dict.fromkeys(streams, full_pipe))
    gpubench.finish(process, expect=3, timeout=30)
    assert json.loads((tmp_path / "kept.json").read_text())["results"]


def test_an_unread_pipe_does_not_defeat_a_signal(gpubench, tmp_path, full_pipe):
    process = gpubench.start(
        "health", "--timeout", "1h", "-o", tmp_path / "kept.json", stdout=full_pipe
    )
    wait_for((tmp_path / "kept.json").exists)
    process.terminate()
    gpubench.finish(process, expect=128 + signal.SIGTERM, timeout=30)


def test_a_worker_holds_none_of_the_callers_pipes(gpubench):
    process = gpubench.start("vecsub", "-s", 20, sim="trace,hang=40")
    try:
        while "call 39 " not in process.stderr.readline():
            pass
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            (worker,) = children.read().split()
        held = {os.readlink(f"/proc/{worker}/fd/{fd}") for fd in os.listdir(f"/proc/{worker}/fd")}
        ours = {
            os.readlink(f"/proc/self/fd/{pipe.fileno()}")
            for pipe in (process.stdout, process.stderr)
        }
        assert not held & ours
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    "arguments",
    [
        "gaussian -f m.txt -o m.txt",
        "gaussian -f m.txt -o link.txt",
        "gaussian -f ./m.txt --solution m.txt",
        "gaussian -f other.txt --rhs m.txt -o hard.txt",
        "vecsub --kernel m.txt -o m.txt",
        "report m.txt -o m.txt",
    ],
)
def test_no_output_overwrites_an_input(gpubench, tmp_path, arguments):
    for name in ("m.txt", "other.txt"):
        (tmp_path / name).write_text("2 4\n")
    (tmp_path / "link.txt").symlink_to("m.txt")
    (tmp_path / "hard.txt").hardlink_to(tmp_path / "m.txt")
    assert "overwrite" in gpubench(*arguments.split(), cwd=tmp_path, expect=2).err
    assert (tmp_path / "m.txt").read_text() == "2 4\n"


def test_an_input_that_never_comes_ends_at_the_timeout(gpubench, tmp_path):
    os.mkfifo(tmp_path / "a.txt")
    arguments = ("gaussian", "-f", "a.txt", "--timeout", "300ms", "--json", "-o", "run.json")
    outcome = gpubench.finish(gpubench.start(*arguments, cwd=tmp_path), expect=4, timeout=30)
    assert outcome.report == json.loads((tmp_path / "run.json").read_text())
    assert outcome.report["status"] == "incomplete" and "input" in outcome.err


def test_a_blocked_standard_error_does_not_hold_up_a_message(gpubench, full_pipe):
    process = gpubench.start("health", "--timeout", "20s", sim="remap-failed", stderr=full_pipe)
    assert "FAIL" in gpubench.finish(process, expect=1, timeout=30).out


def test_an_output_changes_nothing_of_a_file_but_its_text(gpubench, tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "link.json").symlink_to("reports/next.json")
    (tmp_path / "reports/next.json").symlink_to("new.json")
    (tmp_path / "first.json").touch()
    os.link(tmp_path / "first.json", tmp_path / "second.json")
    (tmp_path / "theirs.json").touch()
    owner = (1234, 5678) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(tmp_path / "theirs.json", *owner)
    gpubench("info", "-o", "link.json", "-o", "first.json", "-o", "theirs.json", cwd=tmp_path)
    assert (tmp_path / "link.json").is_symlink() and (tmp_path / "reports/next.json").is_symlink()
    for name in "reports/new.json", "second.json", "theirs.json":
        assert json.loads((tmp_path / name).read_text())["status"] == "pass"
    theirs = (tmp_path / "theirs.json").stat()
    assert (theirs.st_uid, theirs.st_gid) == owner
