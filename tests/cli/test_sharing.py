"""A card that others use: when it counts as busy, waiting for it, and taking turns."""

import pytest

pytestmark = pytest.mark.sim_only
SMALL_CARD = "memory-mib=16"


def codes(outcome):
    return [finding["code"] for finding in outcome.report["verdicts"][0]["findings"]]


@pytest.mark.parametrize(
    "others",
    ["busy=4242", "busy=4242,utilization=0,busy-mib=8", "busy=4242,hidden-processes"],
    ids=["computing", "holding much", "in another container"],
)
def test_a_busy_card_keeps_its_memory_even_when_it_is_sick(gpubench, others):
    outcome = gpubench.json("check", sim=f"trace,{SMALL_CARD},{others},remap-pending", expect=1)
    assert codes(outcome)[:2] == ["remap-pending", "gpu-busy"]
    assert "cudaSetDevice" not in outcome.err


@pytest.mark.parametrize("others", ["utilization=0", "utilization=10", "utilization=0,mps"])
def test_an_idle_process_with_little_memory_does_not_stop_a_check(gpubench, others):
    outcome = gpubench.json("check", "--strict", sim=f"{SMALL_CARD},busy=4242,busy-mib=1,{others}")
    assert any("idle processes" in gap for gap in outcome.report["verdicts"][0]["not_tested"])


def test_wait_outlasts_a_job_that_ends(gpubench):
    job = f"{SMALL_CARD},busy=4242,busy-ms=3000"
    assert codes(gpubench.json("check", "--wait", "100ms", sim=job, expect=3)) == ["gpu-busy"]
    assert codes(gpubench.json("check", "--wait", "1m", sim=job)) == []


def test_two_checks_of_one_gpu_take_turns(gpubench, tmp_path):
    with (tmp_path / "calls").open("a") as calls:
        both = [
            gpubench.start("check", "-q", sim=f"trace,{SMALL_CARD},compile-ms=500", stderr=calls)
            for _ in range(2)
        ]
        for process in both:
            gpubench.finish(process, expect=0)
    lines = (tmp_path / "calls").read_text().splitlines()
    order = [
        name
        for line in lines
        for name in ("cudaSetDevice", "cudaStreamDestroy")
        if line.endswith(name)
    ]
    first_run = order[: len(order) // 2]
    assert order == 2 * first_run and first_run.count("cudaSetDevice") == 1


def test_rates_on_a_shared_card_name_the_other_process_and_are_not_judged(gpubench):
    outcome = gpubench.json("bandwidth", sim="busy=4242,slow=5")
    assert all("4242" in result["shared_with"] for result in outcome.results)
    assert "4242" in gpubench("bandwidth", sim="busy=4242").out
    assert codes(gpubench.json("bandwidth", sim="slow=5", expect=1)) == ["memory-slow"]


def test_an_integrated_gpu_leaves_the_host_its_memory(gpubench):
    arguments = ("matmul-stress", "-s", 8, "--duration", "1ms", "--memory")
    assert "host" in gpubench(*arguments, "100%", sim="integrated", expect=3).err
    gpubench(*arguments, "1M", sim="integrated")


@pytest.mark.parametrize(("mib", "status"), [(3, "skip"), (4, "pass")])
def test_check_trains_only_in_a_quarter_of_the_hosts_free_memory(gpubench, mib, status):
    sim = f"sms=3,integrated,memory-mib={mib}"
    outcome = gpubench.json("check", "--level", "standard", sim=sim, expect=None)
    (step,) = (result for result in outcome.results if result["workload"] == "train-step")
    assert step["status"] == status
    assert status == "pass" or "a quarter of the free memory" in step["reason"]


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("matmul-stress --memory 100%", "fix-software"),
        ("matmul-stress --memory 1K", "fix-software"),
        ("memtest --size 95%", "fix-software"),
        ("scrub", "fix-software"),
        ("memtest --size 62M", "stop-process"),
    ],
)
def test_stopping_a_process_is_advised_only_where_free_memory_would_help(gpubench, command, action):
    outcome = gpubench(*command.split(), "--quiet", sim="integrated", expect=3)
    assert f"action: {action}]" in outcome.out


JOBS = {
    "computing": "busy=4242",
    "between steps": "busy=4242,utilization=0,busy-mib=8",
    "in another container": "busy=4242,hidden-processes",
    "between steps in another container": "busy=4242,hidden-processes,utilization=0,busy-mib=12",
}
TAKERS = ["scrub", "scrub -s 10%", "memtest", "matmul-stress", "matmul-stress -s 16 --memory 90%"]


@pytest.mark.parametrize(
    ("command", "job"),
    [*((command, "computing") for command in TAKERS), *(("scrub", job) for job in list(JOBS)[1:])],
)
def test_the_free_memory_beside_a_job_is_refused_before_a_context(gpubench, command, job):
    outcome = gpubench.json(*command.split(), sim=f"trace,{SMALL_CARD},{JOBS[job]}", expect=3)
    assert codes(outcome) == ["gpu-busy"] and "--even-if-busy" in outcome.err
    assert "cudaSetDevice" not in outcome.err


def test_without_nvml_the_memory_in_use_shows_a_job(gpubench):
    outcome = gpubench.json("scrub", sim=f"{SMALL_CARD},nvml-missing,used-mib=10", expect=3)
    assert "gpu-busy" in codes(outcome)


@pytest.mark.parametrize(
    "command",
    [
        "scrub -s 2M",
        "memtest -s 2M --variant own-address",
        "bandwidth -s 2M --variant device-to-device",
    ],
)
def test_a_size_over_a_quarter_of_the_free_memory_needs_leave(gpubench, command):
    sim = "memory-mib=8,busy=4242"
    assert codes(gpubench.json(*command.split(), sim=sim, expect=3)) == ["gpu-busy"]
    gpubench(*command.split(), "--even-if-busy", sim=sim)


@pytest.mark.parametrize(
    "command",
    [
        "vecsub -s 100",
        "gaussian -s 16",
        "scrub -s 64K",
        "matmul-stress -s 16 --precision fp32 --duration 1ms",
    ],
)
def test_small_work_runs_beside_a_job(gpubench, command):
    gpubench(*command.split(), sim="busy=4242")


def test_scrub_waits_for_a_job_to_end(gpubench):
    result = gpubench.json(
        "scrub", "--variant", "global", "--wait", "1m", sim="memory-mib=4,busy=4242,busy-ms=500"
    ).result
    assert 0.3 < result["metrics"]["wait_seconds"] < 60
