"""A pass is earned: what a run must show, what its line says, and which finding leads."""

import pytest
from fleets import give_finding, make_node
from reports import draw_all, read_json, save_all, text_of

pytestmark = pytest.mark.sim_only

SMALL = "sms=2,memory-mib=10"
SUBJECTS = ["records", "memory", "arithmetic", "speed", "host_link", "peer_links"]


def verdict_of(outcome, gpu=0):
    return read_json(outcome.out)["verdicts"][gpu]


def codes(verdict):
    return [finding["code"] for finding in verdict["findings"]]


def test_check_shows_every_subject_that_applies(gpubench):
    outcome = gpubench.json("check", "--strict", sim=f"{SMALL},gpus=2,nvlinks=18")
    assert verdict_of(outcome)["evidence"] == dict.fromkeys(SUBJECTS, "shown")
    assert outcome.report["level"] == "quick"


@pytest.mark.parametrize(
    ("sim", "cause"),
    [
        ("nvml-start-code=18", "version differs from the driver's"),
        ("nvml-missing", "no driver"),
        ("nvml-code=9", "no driver"),
        ("nvml-code=9,nvml-code-from=4", "no driver"),
        ("nvml-code=4,nvml-code-from=4", "no permission"),
    ],
)
def test_health_that_read_no_record_does_not_pass(gpubench, sim, cause):
    arguments = ("health", "--strict", "--allow", "records-not-shown")
    verdict = verdict_of(gpubench.json(*arguments, sim=sim, expect=4))
    assert (codes(verdict), verdict["evidence"]) == (["nothing-shown"], {"records": "not-shown"})
    assert cause in verdict["reason"]


def test_what_was_not_shown_is_in_every_format(gpubench, tmp_path):
    drawn = draw_all(
        gpubench, tmp_path, "check", "-q", sim=f"{SMALL},nvml-start-code=18,time-share=50"
    )
    assert codes(drawn[".json"]["verdicts"][0]) == ["records-not-shown", "time-shared"]
    assert "with a warning" in drawn[".txt"] and "version differs" in drawn[".line"]
    for path in tmp_path.glob("drawn.*"):
        assert "records-not-shown" in path.read_text() and "time-shared" in path.read_text(), path
    assert "also time-shared" in drawn[".txt"]


@pytest.mark.parametrize(
    ("sim", "evidence", "expected"),
    [
        ("no-peer", "not-applicable", []),
        ("no-ipc", "not-shown", ["peer-links-not-shown"]),
        ("busy@1=4242", "not-applicable", []),
    ],
)
def test_links_that_were_not_tested(gpubench, sim, evidence, expected):
    verdict = verdict_of(gpubench.json("check", sim=f"{SMALL},gpus=2,{sim}", expect=None))
    assert (verdict["evidence"]["peer_links"], codes(verdict)) == (evidence, expected)


def test_rates_beside_a_busy_process_are_a_finding_only_where_they_have_a_limit(gpubench):
    shared = verdict_of(gpubench.json("bandwidth", sim="busy=4242"))
    assert (codes(shared), shared["evidence"]["speed"]) == (["speed-not-shown"], "not-shown")
    assert codes(verdict_of(gpubench.json("bandwidth", "-s", "4K", sim="busy=4242"))) == []


@pytest.mark.parametrize("neighbour", ["", ",mps"])
def test_an_idle_process_does_not_stop_the_judging(gpubench, neighbour):
    sick = "sms=3,memory-mib=10,slow-sm=1,sm-mhz=300,copy-percent=20"
    sim = f"{sick},busy=77,utilization=0,busy-mib=1{neighbour}"
    verdict = verdict_of(gpubench.json("check", sim=sim, expect=1))
    assert codes(verdict) == ["sm-slow", "clock-low", "memory-slow"]


@pytest.mark.parametrize(("mode", "words"), [("vgpu,slow=10", "a vGPU"), ("mig", "a MIG slice")])
def test_the_line_says_when_the_card_is_only_a_part(gpubench, tmp_path, mode, words):
    drawn = draw_all(gpubench, tmp_path, "check", "-q", "--strict", sim=f"{SMALL},card=a100,{mode}")
    for line in drawn[".txt"], drawn[".line"]:
        assert "A100" in line and f"{words}, whose speed is not judged" in line
    assert words in text_of(drawn[".html"].find(".//div[@class='gpu']"))


@pytest.mark.parametrize("style", ["--quiet", "--format=line"])
def test_the_line_says_the_model_what_was_allowed_and_what_was_wiped(gpubench, style):
    allowed = gpubench("health", style, "--allow", "remap-failed", sim="card=h100,remap-failed")
    assert allowed.out.endswith("NVIDIA H100 80GB HBM3; remap-failed was allowed\n")
    assert "gpu-missing was allowed" in (
        gpubench("health", style, "--expect-gpus", 2, "--allow", "gpu-missing").out
    )
    assert "wiped 16.0 KiB of 64.0 MiB" in gpubench("scrub", style, "--size", "16K").out


@pytest.mark.parametrize(
    ("sim", "expected", "fits"),
    [
        ("card=h100", "h100", True),
        ("card=a100", "80GB, a100", True),
        ("card=a100", "A100-SXM4", True),
        ("card=rtx4090", "rtx4090", True),
        ("card=a100", "a10", False),
        ("card=a10", "a100", False),
        ("card=h200", "h20", False),
        ("card=l40s", "l40", False),
        ("card=h100", "h100 pcie", False),
        ("card=h100", "100", False),
        ("card=h100,mig", "h100", False),
        ("card=h100,vgpu", "h100", False),
        ("gpus=2,card=h100,card@1=a100", "h100", False),
    ],
)
def test_the_expected_model(gpubench, sim, expected, fits):
    outcome = gpubench.json("health", "--expect-model", expected, sim=sim, expect=int(not fits))
    assert codes(verdict_of(outcome, -1)) == ([] if fits else ["wrong-model"])


@pytest.mark.parametrize("text", ["", " - "])
def test_a_model_with_no_word_is_refused(gpubench, text):
    assert "name a model" in gpubench("check", "--expect-model", text, expect=2).err


def test_the_hardware_leads_over_a_users_kernel(gpubench, tmp_path):
    source = gpubench("vecsub", "--starter").out.replace("c[i] =", "c[i + (1LL << 40)] =")
    (tmp_path / "mine.cu").write_text(source)
    outcome = gpubench.json(
        "vecsub", "--kernel", tmp_path / "mine.cu", "-s", 64, sim="xid=79", expect=1
    )
    assert list(dict.fromkeys(codes(verdict_of(outcome)))) == ["gpu-lost", "kernel-fault"]


def test_wrong_data_leads_the_hardware(gpubench):
    sim = "gpus=3,nvlinks=18,peer-corrupt@1,peer-slow@2=3,remap-failed@0"
    line = gpubench("links", "--format=line", sim=sim, expect=1).out
    assert line.startswith("FAIL (simulated): GPU 1 peer-wrong-data")


def test_wrong_data_is_not_lost_behind_an_earlier_failure_of_the_same_test(gpubench):
    outcome = gpubench.json("coretest", "--variant", "speed", sim="slow-sm=2,bad-sm=1", expect=1)
    assert codes(verdict_of(outcome)) == ["wrong-data", "sm-slow"]


def test_the_exact_place_leads_wrong_data_though_the_products_ran_first(gpubench):
    outcome = gpubench.json(
        "check", "--level", "standard", sim="sms=3,memory-mib=10,bad-sm=1", expect=1
    )
    assert verdict_of(outcome)["reason"].startswith("coretest fp32: SM 1")


@pytest.mark.parametrize(
    ("limit", "status"),
    [("11G", 0), ("11.5 GB/s", 0), ("11500m", 0), ("11Gi", 1), ("12G", 1), ("11 Gbit", 2)],
)
def test_a_prefix_in_a_rate_means_what_it_does_in_the_output(gpubench, limit, status):
    command = ("bandwidth", "--variant", "host-to-device")
    outcome = gpubench(*command, "--require", f"bandwidth.bytes_per_second>={limit}", expect=status)
    assert status == 2 or "11.5 GB/s" in outcome.out


def test_one_cards_report(gpubench, tmp_path):
    run = tmp_path / "run.json"
    gpubench("links", "-o", run, sim="gpus=3,nvlinks=18,remap-failed@1", expect=1)
    uuids = [f"GPU-5100000{gpu}-0000-4000-8000-00000000000{gpu}" for gpu in range(3)]
    drawn = draw_all(gpubench, tmp_path, "report", run, "--device", 1, expect=1)
    assert [device["uuid"] for device in drawn[".json"]["devices"]] == [uuids[1]]
    for path in tmp_path.glob("drawn.*"):
        assert uuids[0] not in path.read_text() and uuids[2] not in path.read_text()
    for name in "2", uuids[2], "51000002", "5100000000002":
        (verdict,) = gpubench.json("report", run, "-d", name).report["verdicts"]
        assert verdict["device"] == uuids[2]
    assert "fits both" in gpubench("report", run, "-d", "GPU-5100", expect=2).err
    assert "no GPU" in gpubench("report", run, "-d", 3, expect=2).err


def test_one_card_of_a_fleet_is_chosen_by_more_than_its_number(gpubench, tmp_path):
    nodes = [make_node(number, gpus=2) for number in range(2)]
    give_finding(nodes[0], "remap-failed", "fail", "replace")
    folder = save_all(tmp_path / "fleet", nodes)
    assert "fits both" in gpubench("report", folder, "-d", 1, expect=2).err
    report = gpubench.json("report", folder, "-d", "GPU-1-1").report
    assert {result["device"] for result in report["results"]} == {"GPU-1-1"}
