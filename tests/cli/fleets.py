"""Made-up fleets: copies of a real `check` report, with the spread that real runs have."""

import json
import random

from harness import ROOT
from reports import DAYS

REAL = (ROOT / "tests/cli/saved/schema1/check.json").read_text()
RATES = ("flops_per_second", "bytes_per_second", "write_bytes_per_second")

# The least and the most, against their median, of fifty runs on healthy H200s.
RANGES = {"gaussian": (0.85, 1.06), "bandwidth": (0.9, 1.03)}
NARROW_FORMATS, WIDE_FORMATS, IN_GPU_MEMORY = (0.86, 1.09), (0.97, 1.05), (0.985, 1.01)


def range_of(result):
    if result["workload"] == "matmul-stress":
        wide = result["params"]["precision"] in ("fp64", "fp32", "tf32")
        return WIDE_FORMATS if wide else NARROW_FORMATS
    on_card = result["variant"] == "device-to-device"
    return IN_GPU_MEMORY if on_card else RANGES.get(result["workload"], IN_GPU_MEMORY)


def scale(result, factor):
    for name in RATES:
        if result["metrics"].get(name):
            result["metrics"][name] *= factor


def make_node(number, day=1, gpus=1):
    """The report of host node<number> on one of the DAYS. Its GPUs are GPU-<number>-<index>."""
    noise = random.Random(f"{number} {day}")
    report = json.loads(REAL) | {"devices": [], "results": [], "verdicts": []}
    report |= {"host": f"node{number}", "started": f"{DAYS[day]}T12:00:00Z"}
    for index in range(gpus):
        uuid = f"GPU-{number}-{index}"
        gpu = json.loads(REAL)
        setup = {"driver": "580.95.05", "vbios": "96.00.A5.00.01", "power_limit_watts": 700}
        identity = {"index": index, "uuid": uuid, "serial": f"165{number:05}{index}"}
        report["devices"].append(gpu["devices"][0] | setup | identity)
        report["verdicts"].append(gpu["verdicts"][0] | {"device": uuid})
        for result in gpu["results"]:
            scale(result, noise.triangular(*range_of(result), 1))
            report["results"].append(result | {"device": uuid})
    return report


def results_of(report, workload, gpu=0):
    uuid = report["devices"][gpu]["uuid"]
    return [r for r in report["results"] if (r["workload"], r["device"]) == (workload, uuid)]


def slow_down(report, workload, factor, gpu=0):
    for result in results_of(report, workload, gpu):
        scale(result, factor)
    return report


def give_finding(report, code, severity, action, gpu=0):
    verdict = report["verdicts"][gpu]
    text = f"a planted {code}"
    verdict["findings"] = [{"code": code, "severity": severity, "action": action, "text": text}]
    verdict["action"] = action
    if severity != "warning":
        for record in report, verdict:
            record |= {"status": severity, "reason": text}
    return report


def plant_ten_problems(nodes, day):
    """Spoils a list of 500 nodes' reports, and returns the codes that each host should get."""
    give_finding(nodes[17], "remap-failed", "fail", "replace")
    give_finding(nodes[58], "pcie-narrow", "warning", "reseat")
    slow_down(nodes[101], "matmul-stress", 0.8)
    nodes[163]["devices"][0]["sm_count"] = 124
    nodes[222]["devices"][0]["driver"] = "570.86.15"
    nodes[290]["devices"][0]["vbios"] = "96.00.74.00.01"
    nodes[333]["devices"][0]["power_limit_watts"] = 500
    nodes[404]["devices"][0]["ecc_enabled"] = False
    nodes[450] = make_node(450, day, gpus=len(nodes[450]["devices"]) - 1)
    del nodes[499]
    return {
        "node17": {"remap-failed"},
        "node58": {"pcie-narrow"},
        "node101": {"outlier", "regression"},
        "node163": {"odd-sm-count"},
        "node222": {"odd-driver"},
        "node290": {"odd-vbios"},
        "node333": {"odd-power-limit"},
        "node404": {"odd-ecc-mode"},
        "node450": {"gpu-absent"},
        "node499": {"node-absent"},
    }


def keep_results(report, is_kept):
    report["results"] = list(filter(is_kept, report["results"]))
    return report


def is_tensor_product(result):
    return result["variant"] == "wgmma"


def fall_back(report, factor):
    for result in filter(is_tensor_product, report["results"]):
        result["variant"] = "mma"
        scale(result, factor)
    return report


def make_large_node(number, day, gpus=8):
    report = make_node(number, day, gpus)
    for device in report["devices"]:
        device["name"] = "NVIDIA H100"
    return report


def plant_problems_of_coverage_and_cause(baseline, nodes, day):
    """As plant_ten_problems, on other nodes. Six of them become machines with eight GPUs."""
    for number in range(470, 476):
        gpus = 7 if number == 470 else 8
        baseline[number] = make_large_node(number, 1, gpus)
        nodes[number] = make_large_node(number, day, gpus)
    for gpu in range(8):
        slow_down(nodes[471], "vecsub", 0.7, gpu)
    keep_results(nodes[5], lambda result: result["workload"] == "sensors")
    keep_results(nodes[6], lambda result: not is_tensor_product(result))
    fall_back(nodes[7], 0.3)
    nodes[8] = make_node(8, day=1)
    nodes[9]["devices"][0]["sm_count"] = 60
    nodes[10]["devices"][0]["memory_bytes"] //= 2
    slow_down(nodes[11], "gaussian", 0.05)
    return {
        "node5": {"under-tested", "work-missing"},
        "node6": {"under-tested", "work-missing"},
        "node7": {"outlier", "regression"},
        "node8": {"stale-report"},
        "node9": {"odd-sm-count"},
        "node10": {"memory-shrank"},
        "node11": {"outlier", "regression"},
        "node470": {"odd-gpu-count"},
        "node471": {"outlier", "regression"},
    }


def codes_by_host(comparison):
    found = {}
    for verdict in comparison["verdicts"]:
        for finding in verdict["findings"]:
            found.setdefault(verdict["host"], set()).add(finding["code"])
    return found
