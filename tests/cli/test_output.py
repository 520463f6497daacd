"""Where a report goes, and the text and JSON forms."""

import json
import os
import pty
import resource
import stat

import pytest

pytestmark = pytest.mark.sim_only

QUICK = ("vecsub", "--variant", "tuned", "-s", 100)


def test_json_has_the_fields_of_the_contract(gpubench):
    report = gpubench.json(*QUICK, "--seed", 7).report
    assert (report["schema"], report["status"]) == (1, "pass")
    assert (report["simulated"], report["injected"]) == (True, False)
    assert report["host"] == os.uname().nodename
    assert report["command"] == ["gpubench", *map(str, QUICK), "--seed", "7", "--json"]
    (result,) = report["results"]
    assert result["device"] == report["devices"][0]["uuid"]
    assert result["params"] == {"size": 100, "precision": "fp32", "seed": 7}
    assert (result["reason"], result["faults"], result["warnings"]) == (None, [], [])


def test_any_bytes_in_the_command_stay_text(gpubench, tmp_path):
    name = os.fsencode(tmp_path) + b'/a"\\\n\x01\xff\xc3\xa9.json'
    report = gpubench.json(*QUICK, "-o", name).report
    assert report["command"][-2] == name.decode(errors="replace")


def test_quiet_text_is_the_verdict_alone(gpubench):
    outcome = gpubench(*QUICK, "-q")
    assert (outcome.out, outcome.err) == ("PASS (simulated)\n", "")
    failed = gpubench(*QUICK, "-q", "--inject-fault", expect=1).out
    assert failed.startswith("FAIL (simulated) (fault injected): vecsub tuned: ")
    assert failed.count("\n") == 1


def test_text_shows_variants_side_by_side_with_a_ratio(gpubench):
    lines = gpubench("vecsub", "--variant", "halves,tuned").out.splitlines()
    assert "simulated GPU" in lines[0]
    rows = {line.split()[0]: line.split() for line in lines if line.endswith(" pass")}
    assert rows["tuned"][-2] == "1.00x"
    assert float(rows["halves"][-2].rstrip("x")) > 1


def on_terminal(gpubench, *arguments, env):
    ours, theirs = pty.openpty()
    process = gpubench.start(*arguments, env={"TERM": "xterm"} | env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError, match="Input/output error"):  # the terminal's end of file
        while True:
            shown += os.read(ours, 4096)
    os.close(ours)
    gpubench.finish(process, expect=0)
    return shown.decode()


def test_colour_and_the_bar_appear_on_a_terminal_only(gpubench):
    long_work = ("matmul-stress", "--precision", "fp32", "--duration", "1.5s")
    shown = on_terminal(gpubench, *long_work, env={"NO_COLOR": ""})
    assert "\033[1;32mPASS" in shown
    assert "\r[##" in shown
    assert "\033" not in on_terminal(gpubench, *QUICK, env={"NO_COLOR": "1"})
    piped = gpubench(*long_work)
    assert not {"\033", "\r"} & set(piped.out + piped.err)


def test_files_get_the_same_report_and_keep_their_mode_and_links(gpubench, tmp_path):
    target, link, fresh = (tmp_path / name for name in ("old.json", "link.json", "NEW.JSON"))
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    report = gpubench.json(*QUICK, "-o", link, "-o", fresh, umask=0o022).report
    assert json.loads(target.read_text()) == json.loads(fresh.read_text()) == report
    assert link.is_symlink()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (target, fresh)] == [0o640, 0o644]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_named_pipe_is_written_in_place(gpubench, tmp_path):
    os.mkfifo(fifo := tmp_path / "pipe.json")
    process = gpubench.start(*QUICK, "-o", fifo)
    assert json.loads(fifo.read_text())["status"] == "pass"
    gpubench.finish(process, expect=0)
    assert fifo.is_fifo()


@pytest.mark.parametrize("name", ["missing/report.json", "folder.json"])
def test_a_bad_destination_is_found_before_the_run(gpubench, tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    outcome = gpubench.json(*QUICK, "-o", tmp_path / name, sim="trace", expect=3)
    assert f"cannot write {tmp_path / name}" in outcome.err
    assert "simulator: call" not in outcome.err
    assert outcome.report["status"] == "error"


def test_a_write_that_fails_leaves_the_old_file_whole(gpubench, tmp_path):
    (path := tmp_path / "report.json").write_text("old")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    outcome = gpubench.json(*QUICK, "-o", path, preexec_fn=little_room, expect=3)
    assert "cannot write" in outcome.report["reason"]
    assert outcome.result["status"] == "pass"
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize("arguments", [QUICK, ("--version",), ("vecsub", "--help")])
def test_a_full_disk_behind_standard_output_is_an_error(gpubench, arguments):
    with open("/dev/full", "w") as full:
        assert "No space left" in gpubench(*arguments, stdout=full, expect=3).err


def test_a_closed_pipe_is_an_error_and_files_are_still_written(gpubench, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = gpubench(*QUICK, "-o", tmp_path / "r.json", stdout=writer, expect=3)
    os.close(writer)
    assert "Broken pipe" in outcome.err
    assert json.loads((tmp_path / "r.json").read_text())["status"] == "pass"


def test_a_failed_gpu_outranks_an_unwritable_report(gpubench):
    with open("/dev/full", "w") as full:
        process = gpubench.start(*QUICK, "--inject-fault", stdout=full)
        assert "No space left" in gpubench.finish(process, expect=1).err


@pytest.mark.sim_only
def test_check_shows_each_row_on_a_terminal_until_the_report_replaces_it(gpubench):
    rows, report = on_terminal(gpubench, "check", env={"GPUBENCH_SIM": "memory-mib=10"}).split(
        "\033[J"
    )
    assert (
        rows.index("own-address")
        < rows.index("] ", rows.index("own-address"))
        < rows.rindex("scrub")
    )
    assert rows.endswith(f"\033[{rows.count(chr(10))}A")
    assert "own-address" in report and "PASS" in report
