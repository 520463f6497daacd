"""`health` on what joins GPUs: NVLinks, their fabric, and the NICs."""

import pytest

pytestmark = pytest.mark.sim_only

SWITCHED = "gpus=3,nvlinks=18"
BLACKWELL = f"{SWITCHED},card=b200"
BRIDGED = "gpus=4,nvlinks=12,nvswitch=0"
V100 = "gpus=4,card=v100,nvswitch=0,nvlinks=6"
FAIL, PASS = 1, 0


def named(gpubench, command, sim, expect):
    """The codes against each GPU that has any, by the number that nvidia-smi shows."""
    report = gpubench.json(*command.split(), sim=sim, expect=expect).report
    pairs = zip(report["devices"], report["verdicts"], strict=True)
    codes = {d["node_index"]: [f["code"] for f in v["findings"]] for d, v in pairs}
    return {gpu: " ".join(found) for gpu, found in codes.items() if found}


def each(code, gpus=3):
    return dict.fromkeys(range(gpus), code)


@pytest.mark.parametrize(
    ("command", "sim", "expected", "exit_status"),
    [
        ("health", f"{SWITCHED},nvlinks-down=18", each("nvlink-down"), FAIL),
        ("health -d 1", f"{SWITCHED},card=a100,nvlinks@1=0", {1: "nvlink-down"}, FAIL),
        ("health -d 2", f"{BLACKWELL},nvlinks-down@2=18", {2: "nvlink-down"}, FAIL),
        ("health -d 2", f"{BLACKWELL},passthrough,nvlinks@2=0", {2: "nvlink-down"}, FAIL),
        ("health", f"{SWITCHED},no-sysfs,nvlinks@1=0", {1: "nvlink-down"}, FAIL),
        ("health", "fabric-state=3,nvlinks=18,nvlinks-down=18", {0: "nvlink-down"}, FAIL),
        ("health", "fabric-state=3,nvlinks=18,nvlinks-down=18,passthrough", {}, PASS),
        ("health", "card=h100,passthrough", {}, PASS),
        ("health", f"{BRIDGED},card=h100-pcie,nvlinks-down=12", {}, PASS),
        ("health", f"{BLACKWELL},nvlinks-down=18,confidential", {}, PASS),
        ("health", f"{BLACKWELL},nvlinks-down@1=18,vgpu@1", {}, PASS),
        ("health", f"{SWITCHED},nvlinks-down@1=18,uptime=60", {1: "fabric-starting"}, PASS),
        ("health", f"{V100},nvlinks-down=2", {}, PASS),
        (
            "health",
            f"{V100},nvlinks-down@2=2,nvlinks-down@3=2",
            {2: "nvlink-down", 3: "nvlink-down"},
            FAIL,
        ),
        ("health", f"{V100},nvlinks-down@3=6", {3: "nvlink-down"}, FAIL),
    ],
)
def test_links_that_the_node_shows_should_be_up(gpubench, command, sim, expected, exit_status):
    assert named(gpubench, command, sim, exit_status) == expected


@pytest.mark.parametrize(
    ("sim", "code", "exit_status"),
    [
        ("fabric-state=2,uptime=599", "fabric-starting", PASS),
        ("fabric-state=2,uptime=600", "fabric-down", FAIL),
        ("fabric-health=0x1a9", "fabric-unhealthy", FAIL),
        ("fabric-health=0x5aa", "fabric-unhealthy", FAIL),
        ("fabric-health=0x1a6", "fabric-recovery", PASS),
        ("fabric-health=0x16a", "fabric-recovery", PASS),
        ("card=b200,nvlinks=18,nvlink-ber=11", "nvlink-errors", PASS),
        ("card=b200,nvlinks=18,nvlink-ber=13,nvlink-errors=9", None, PASS),
    ],
)
def test_the_fabric_s_own_account(gpubench, sim, code, exit_status):
    assert named(gpubench, "health", sim, exit_status).get(0) == code


@pytest.mark.parametrize(
    ("growth", "code", "exit_status"),
    [("errors", "nvlink-errors", PASS), ("recoveries", "nvlink-down", FAIL)],
)
def test_nvlink_5_is_counted_on_every_link(gpubench, growth, code, exit_status):
    sim = f"card=b200,nvlinks=18,new-nvlink-{growth}=1"
    assert named(gpubench, "vecsub -s 20 --variant tuned", sim, exit_status) == {0: code}


@pytest.mark.parametrize(
    ("sim", "expected", "exit_status"),
    [
        ("gpus=3,nics,nic-down@1", {1: "nic-down"}, FAIL),
        ("gpus=3,nics,nic-down@1,extra-nic=storage", {1: "nic-down"}, FAIL),
        ("gpus=3,nics,nic-down@1,flat-pci", each("nic-down"), FAIL),
        ("gpus=3,nics,nic-gbps@2=200", {2: "nic-slow"}, FAIL),
        ("gpus=3,nics,nic-gbps@2=800", {}, PASS),
        ("gpus=4,nics,nic-down@1,nic-down@3", {}, PASS),
        ("gpus=4,nics,sockets=2,nics@3=0,nic-down@0,nic-link-downed@0=1", {0: "nic-down"}, FAIL),
        ("extra-nic=no-carrier", {0: "nic-down nic-failing"}, FAIL),
        ("extra-nic=storage", {0: "nic-failing nic-failing nic-failing"}, FAIL),
    ],
)
def test_a_bad_nic_is_held_against_the_gpu_that_it_serves(gpubench, sim, expected, exit_status):
    found = named(gpubench, "health", sim, exit_status)
    assert {gpu: set(codes.split()) for gpu, codes in found.items()} == {
        gpu: set(codes.split()) for gpu, codes in expected.items()
    }


@pytest.mark.parametrize("nics", ["nics=0", "nics=1"])
@pytest.mark.parametrize(
    "kind",
    ["uncabled", "spare", "slow-spare", "disabled", "management", "virtual", "firmware", "efa"],
)
def test_ports_that_are_not_the_gpu_s_concern_raise_nothing(gpubench, kind, nics):
    assert named(gpubench, "health --strict", f"gpus=2,{nics},extra-nic@0={kind}", PASS) == {}


def test_the_report_has_each_gpu_s_own_port(gpubench):
    report = gpubench.json("health", sim="gpus=2,nics,nic-link-downed@1=3,nic-down@0").report
    (idle,), (port,) = (result["details"]["nics"] for result in report["results"])
    assert (idle["name"], idle["state"], idle["bytes_per_second"]) == ("mlx5_0:1", "DOWN", None)
    assert (port["name"], port["bytes_per_second"], port["link_downed"]) == ("mlx5_1:1", 50e9, 3)
    assert report["results"][1]["metrics"]["nic_errors"] == 3
    assert "no RDMA port near" in " ".join(report["verdicts"][0]["not_tested"])


def test_a_bad_nic_does_not_fail_work_that_needs_none(gpubench):
    gpubench("vecsub", "-s", 20, "--variant", "tuned", sim="nics,nic-down,nic-link-downed=1")
