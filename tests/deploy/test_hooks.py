"""Each hook against its engine's documented contract, with stand-ins for the engine's commands."""

import importlib
import json
import re
import shutil
import subprocess

import pytest
import yaml
from cluster import DEPLOY

RULES = DEPLOY / "prometheus/alerts.yml"
SICK = "gpus=2,remap-pending@1=1"
NO_FABRIC = "gpus=2,nvlinks=18,fabric-state=1"
BOOTING = "BOOT_GRACE=999999999"
TINY_CHECK = "PROLOG_COMMAND=(health)\n"


def uuid_of(gpu, kind="GPU"):
    return f"{kind}-{0x51000000 + gpu:08x}-0000-4000-8000-{gpu:012x}"


def job(stage, gpus="0", number=1):
    context = f"{stage}_slurmd"
    return {"SLURM_JOB_GPUS": gpus, "SLURM_JOB_ID": str(number), "SLURM_SCRIPT_CONTEXT": context}


@pytest.fixture
def slurm_hook(tmp_path, simulator):
    """Runs a script, and returns its exit status and the reason for which it drained the node."""

    def run(name, sim, settings="", node="idle|gpu:2", **variables):
        (tmp_path / "gpubench.conf").write_text(
            f"GPUBENCH={simulator} REPORTS={tmp_path} DRIVER_GPUS={tmp_path}/gpus BOOT_GRACE=0\n"
            f"sinfo() {{ echo '{node}'; }}\n"
            'scontrol() { echo "${4#Reason=}"; }\n'
            f'logger() {{ echo "$4" >> {tmp_path}/syslog; }}\n{settings}'
        )
        script = shutil.copy(DEPLOY / "slurm" / name, tmp_path)
        environment = {"GPUBENCH_SIM": sim, "SLURMD_NODENAME": "node1"} | variables
        ran = subprocess.run([script], env=environment, stdout=subprocess.PIPE, text=True)
        return ran.returncode, ran.stdout

    return run


@pytest.mark.parametrize(
    "sim, settings, cause",
    [
        ("gpus=4", "", None),
        ("gpus=3", "", "gpu-missing"),
        ("gpus=4", "GPUBENCH=/absent/gpubench", "could not run (exit 127)"),
        ("gpus=4", "GPUBENCH=/dev/null", "could not run (exit 126)"),
        ("gpus=3", "mktemp() { false; }", "gpu-missing"),
    ],
)
def test_the_prolog_lets_no_job_through_unchecked(slurm_hook, sim, settings, cause):
    settings = f"PROLOG_COMMAND=(health)\n{settings}"
    status, reason = slurm_hook("prolog-epilog.sh", sim, settings, **job("prolog", "0,1,2,3"))
    assert (status == 1 and cause in reason) if cause else (status, reason) == (0, "")


@pytest.mark.parametrize(
    "stage, sim, settings, cause",
    [
        ("epilog", "", "", None),
        ("epilog", "memory-mib=1100,used-mib=1096", "", "INCOMPLETE"),
        (
            "epilog",
            "memory-mib=1100,used-mib=900,busy=4242,utilization=90,busy-mib=900",
            "",
            "busy",
        ),
        ("epilog", "stuck-high=8192", "", "FAIL"),
        ("epilog", "", "EPILOG_COMMAND=(scrub --nonsense)", "could not run (exit 2)"),
        ("prolog", "", "PROLOG_COMMAND=(check --nonsense)", "could not run (exit 2)"),
        ("prolog", "nvml-hang=3", "PROLOG_COMMAND=(health --timeout 1s)", "INCOMPLETE"),
    ],
)
def test_a_card_that_was_not_wiped_or_checked_drains(slurm_hook, stage, sim, settings, cause):
    variables = job(stage) | {"CUDA_VISIBLE_DEVICES": uuid_of(0)}
    sim = f"memory-mib=8,{sim}".rstrip(",")
    status, reason = slurm_hook("prolog-epilog.sh", sim, settings, **variables)
    assert (status, bool(reason)) == (bool(cause), bool(cause))
    assert not cause or (cause in reason and uuid_of(0) in reason)


def list_driver_gpus(folder, minors):
    """As /proc/driver/nvidia/gpus has them. `minors` is in PCI order, with None for one gone."""
    for gpu, minor in enumerate(minors):
        if minor is not None:
            (folder / f"gpus/0000:{0x8A + 16 * gpu:x}:00.0").mkdir(parents=True)
            (folder / f"gpus/0000:{0x8A + 16 * gpu:x}:00.0/information").write_text(
                f"Model: \t\t A card\nGPU UUID: \t {uuid_of(gpu)}\nDevice Minor: \t {minor}\n"
            )


@pytest.mark.parametrize(
    "minors, numbers, gres, setup, wiped",
    [
        ([0, 1, 2, 3], "1,3", 4, "", [1, 3]),
        ([2, 3, 0, 1], "0,1,2,3", 4, "", [0, 1, 2, 3]),
        ([1, 0, 2, 3], "0,1", 4, "", [0, 1]),
        ([2, 3, 0, 1], "0", 4, "", "GPU_ORDER"),
        ([2, 3, 0, 1], "0", 4, "GPU_ORDER=(pci)", [0]),
        ([2, 3, 0, 1], "0", 4, "GPU_ORDER=(0 1 2 3)", [2]),
        ([2, 3, 0, 1], "0", 4, "AutoDetect=nvml", [0]),
        ([2, 3, 0, 1], "0", 4, "AutoDetect=nvml\nNodeName=node1 AutoDetect=off", "GPU_ORDER"),
        ([0, 1, 2, 3], "2", 3, "", "GPU_ORDER"),
        ([0, 1, 2, 3], "2", 3, "GPU_ORDER=(0 1 3)", [3]),
        ([0, 1, 2, 3], "3", 4, "GPU_ORDER=(0 1 3)", "GPU_ORDER"),
        ([0, None, 2, 3], "2", 4, "GPU_ORDER=(pci)", "gpu-missing"),
        ([0, None, 2, 3], "0,1,2", 4, "GPU_ORDER=(pci)", "gpu-missing"),
        ([0, None, 2, 3], "0,1,2", 4, "GPU_ORDER=(0 1 2 3)", "gpu-missing"),
        ([0, None, 2, 3], "2", 4, "GPU_ORDER=(0 1 2 3)", [2]),
    ],
)
def test_no_other_jobs_gpu_is_wiped(slurm_hook, tmp_path, minors, numbers, gres, setup, wiped):
    list_driver_gpus(tmp_path, minors)
    (tmp_path / "gres.conf").write_text(setup if "AutoDetect" in setup else "")
    settings = "EPILOG_COMMAND=(scrub --size 16K)\n" + (setup if "ORDER" in setup else "")
    variables = job("epilog", numbers) | {"CUDA_VISIBLE_DEVICES": numbers}
    node = f"gpu:h100:{gres}(S:0,1),nic:2"
    status, reason = slurm_hook("prolog-epilog.sh", "gpus=4", settings, node, **variables)
    report = tmp_path / "node1-1-epilog.json"
    if isinstance(wiped, str):
        assert status == 1 and wiped in reason and not report.exists()
    else:
        devices = json.loads(report.read_text())["devices"]
        assert (status, [device["uuid"] for device in devices]) == (0, list(map(uuid_of, wiped)))


def test_every_mig_slice_of_a_job_is_wiped(slurm_hook, tmp_path):
    slices = [uuid_of(gpu, "MIG") for gpu in (0, 2)]
    variables = job("epilog", "0,2") | {"CUDA_VISIBLE_DEVICES": ",".join(slices)}
    assert slurm_hook("prolog-epilog.sh", "gpus=3,mig,memory-mib=8", **variables) == (0, "")
    reports = [json.loads(path.read_text()) for path in tmp_path.glob("node1-1-epilog*.json")]
    assert sorted(report["devices"][0]["uuid"][4:] for report in reports) == [s[4:] for s in slices]


@pytest.mark.parametrize("script", ["prolog-epilog.sh", "health-check.sh"])
@pytest.mark.parametrize("sim", ["gpus=2", "gpus=2,remapped-rows@1=200"])
def test_a_warning_is_logged_and_drains_nothing(slurm_hook, tmp_path, script, sim):
    (tmp_path / "syslog").touch()
    assert slurm_hook(script, sim, TINY_CHECK, **job("prolog", "0,1")) == (0, "")
    logged = (tmp_path / "syslog").read_text()
    words = ("rows-remapped-many", "replace", uuid_of(1))
    assert all(word in logged for word in words) if "rows" in sim else logged == ""


def test_only_the_nodes_newest_reports_are_kept(slurm_hook, tmp_path):
    others = {"node1-b-1-prolog.json", "node10-1-prolog.json", "node1-notes.json"}
    for name in others:
        (tmp_path / name).touch()
    for number in 9, 10, 11:
        slurm_hook(
            "prolog-epilog.sh", "", f"{TINY_CHECK}KEEP_REPORTS=2", **job("prolog", "0", number)
        )
    kept = {path.name for path in tmp_path.glob("*.json")}
    assert kept == others | {"node1-10-prolog.json", "node1-11-prolog.json"}


@pytest.mark.parametrize("grace, status", [(BOOTING, 0), ("", 1)])
def test_after_boot_the_prolog_waits_for_the_fabric(slurm_hook, grace, status):
    settings = f"{TINY_CHECK}{grace}\nsleep() {{ GPUBENCH_SIM=gpus=2,nvlinks=18; }}"
    assert slurm_hook("prolog-epilog.sh", NO_FABRIC, settings, **job("prolog", "0,1"))[0] == status


@pytest.mark.parametrize(
    "sim, settings, node, cause",
    [
        ("gpus=2,busy=4242", "", "allocated|gpu:2", None),
        (SICK, "", "allocated|gpu:2", "GPU 1 remap-pending (reset-gpu)"),
        (SICK, "", "drained|gpu:2", None),
        (SICK, "HEALTH_DRAIN_ON=()", "idle|gpu:2", None),
        ("no-driver", "", "idle|(null)", None),
        ("no-driver", "", "idle|gpu:1", "could-not-run"),
        ("gpus=3", "", "idle|gpu:a100:1(S:0,1),nic:4,gpu:h100:2(S:0-1),shard:64", None),
        ("gpus=2", "", "idle|gpu:a100:1(S:0,1),nic:4,gpu:h100:2(S:0-1),shard:64", "gpu-missing"),
        ("gpus=2", "", "idle|gpu:a100:no_consume:3", "gpu-missing"),
        ("remap-failed", "", "idle|gpu:a100:no_consume:1", "remap-failed"),
        ("remap-failed", "", "idle|gpu:a100", "remap-failed"),
        ("gpus=2", "", "idle|gpu:2080:2,gpumem:no_consume:11G", None),
        (SICK, "", "idle|gpu:2", uuid_of(1)),
        (NO_FABRIC, "", "idle|gpu:2", "fabric-down"),
        (NO_FABRIC, BOOTING, "idle|gpu:2", None),
        (f"{NO_FABRIC},fail-call=1,fail-code=802", BOOTING, "idle|gpu:2", None),
        (f"{NO_FABRIC},remap-failed@1", BOOTING, "idle|gpu:2", "remap-failed"),
        ("mig", "", "idle|gpu:1g.10gb:7(S:0)", None),
        ("gpus=2", "GPUBENCH=/absent/gpubench", "idle|gpu:2", "could not run"),
        ("gpus=2", "HEALTH_METRICS=/dev/full/x.prom", "idle|gpu:2", None),
        ("nvml-hang=3", "HEALTH_COMMAND=(health --timeout 2s)", "idle|gpu:1", "INCOMPLETE"),
    ],
)
def test_the_health_check_drains_only_for_a_cause(slurm_hook, sim, settings, node, cause):
    _, reason = slurm_hook("health-check.sh", sim, settings, node)
    assert cause in reason if cause else reason == ""


@pytest.mark.parametrize(
    "sim, said", [("gpus=2", "^$"), (SICK, "^1 gpubench health: FAIL.*GPU 1 remap-pending.*\n$")]
)
def test_the_nhc_check_dies_with_the_verdict(simulator, sim, said):
    script = 'die() { echo "$1 $2"; }; source "$0"; check_gpubench_health --expect-gpus 2'
    ran = subprocess.run(
        ["bash", "-c", script, DEPLOY / "nhc/gpubench.nhc"],
        env={"GPUBENCH": str(simulator), "GPUBENCH_SIM": sim},
        capture_output=True,
        text=True,
    )
    assert re.match(said, ran.stdout)
    assert ran.returncode == (sim == SICK)


# As NHC 1.4 marks a node offline, and with the PATH that it sets.
LIKE_NHC = """
PATH=/sbin:/usr/sbin:/bin:/usr/bin
offline() { printf '%s\\n' "$#" "$@"; }
die() { shift; eval offline "'node1'" "'$*'"; }
syslog() { echo "logged $*"; }
source "$0"; check_gpubench_health "$@"
"""


def run_like_nhc(*arguments, **environment):
    command = ["bash", "-c", LIKE_NHC, DEPLOY / "nhc/gpubench.nhc", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "sim, options, said",
    [
        ("lost-gpus=1", [], "gpu-lost"),
        ("slowdown=64", [], "thermal-slowdown"),
        ("", ["--device", "'$(echo a)' `echo b` \"c\\"], "(echo a) echo b c"),
    ],
)
def test_any_verdict_survives_nhcs_eval(simulator, sim, options, said):
    ran = run_like_nhc(*options, GPUBENCH=str(simulator), GPUBENCH_SIM=sim)
    count, node, reason = ran.stdout.splitlines()
    assert (ran.returncode, ran.stderr, count, node) == (1, "", "2", "node1") and said in reason


def test_nhc_logs_a_warning(simulator):
    ran = run_like_nhc(GPUBENCH=str(simulator), GPUBENCH_SIM="remapped-rows=200")
    assert ran.returncode == 0 and re.match("logged .*rows-remapped-many", ran.stdout)


def test_nhc_looks_where_make_installs():
    ran = run_like_nhc(**{"BASH_FUNC_gpubench%%": '() { echo "$PATH"; false; }'})
    assert ran.stdout.endswith(":/usr/local/bin\n")


@pytest.mark.parametrize(
    "sim, status, said",
    [("gpus=2", 0, "PASS"), (SICK, 1, "GPU 1 remap-pending (reset-gpu)"), ("no-driver", 3, "ERR")],
)
def test_the_problem_detector_gets_its_status_and_its_message(simulator, sim, status, said):
    plugin = json.loads((DEPLOY / "kubernetes/node-problem-detector.json").read_text())
    ((rule,), (condition,)) = plugin["rules"], plugin["conditions"]
    assert rule["condition"] == condition["type"]
    ours = rule["args"][rule["args"].index("--timeout") + 1]
    limits = [int(t[:-1]) for t in (ours, rule["timeout"], plugin["pluginConfig"]["timeout"])]
    assert limits[0] < limits[1] <= limits[2]
    ran = subprocess.run([simulator, *rule["args"]], env={"GPUBENCH_SIM": sim}, capture_output=True)
    assert ran.returncode == status
    assert said.encode() in ran.stdout[:80]


def test_the_alert_rules_follow_the_table_of_findings(monkeypatch):
    monkeypatch.syspath_prepend(DEPLOY.parent / "scripts")
    made = importlib.import_module("alert_rules").current_rules()
    assert made == RULES.read_text(), "run scripts/alert_rules.py"
    table = (DEPLOY.parent / "src/check/findings.def").read_text()
    codes = re.findall(r'^(?:FIRM_)?FINDING\(\w+,\s*"([^"]+)"', table, re.MULTILINE)
    assert re.findall(r'code="([^"]+)"', made) == codes


def test_which_alerts_fire_and_when(tmp_path):
    series = {
        'gpubench_finding{code="wrong-data"}': 1,
        'gpubench_finding{code="pcie-narrow"}': 1,
        'gpubench_finding{code="too-warm",allowed="true"}': 1,
        'gpubench_finding{code="kernel-wrong"}': 1,
        'gpubench_finding{code="of-a-later-release"}': 1,
        'gpubench_started_timestamp_seconds{command="health"}': 0,
        'gpubench_started_timestamp_seconds{command="check"}': 0,
    }
    at_once = ["WrongData", "OtherFinding"]
    firing = {
        "1m": at_once,
        "9m": [*at_once, "PcieNarrow"],
        "11m": [*at_once, "PcieNarrow", "Stale"],
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": s, "values": f"{v}+0x12"} for s, v in series.items()],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": time,
                "exp_samples": [
                    {"labels": f'{{alertname="Gpubench{n}"}}', "value": 1} for n in names
                ],
            }
            for time, names in firing.items()
        ],
    }
    file = tmp_path / "test.yml"
    file.write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [test]}))
    subprocess.run(["promtool", "test", "rules", file], check=True)
