"""What `make install`, `make deb` and `make dist` hand to a stranger."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
INSTALLED = {
    "bin/gpubench",
    "share/man/man1/gpubench.1",
    "share/bash-completion/completions/gpubench",
    "share/zsh/site-functions/_gpubench",
    "share/doc/gpubench/LICENSE",
    "share/doc/gpubench/NOTICE",
    "share/doc/gpubench/docs/install.md",
    "share/doc/gpubench/docs/labs/pivoting.md",
    "share/gpubench/data/small.txt",
    "share/gpubench/deploy/slurm/prolog-epilog.sh",
}


def output(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


def make(*arguments, tree=ROOT):
    """Variables given to the make that runs the tests, such as ARCH, are passed on."""
    return output("make", *arguments, cwd=tree)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def alone(binary, *arguments):
    return subprocess.run([binary, *arguments], cwd="/", env={}, capture_output=True, text=True)


def assert_stands_alone(binary):
    assert binary.stat().st_size < 20e6
    dynamic = output("readelf", "--dynamic", binary)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert needed and all(map(GLIBC.fullmatch, needed)), needed
    assert "RPATH" not in dynamic and "RUNPATH" not in dynamic
    assert "simulat" not in alone(binary, "--version").stdout

    ran = alone(binary, "vecsub", "--json")
    report = json.loads(ran.stdout)
    assert report["simulated"] is False
    if shutil.which("nvidia-smi"):
        assert (ran.returncode, report["status"]) == (0, "pass")
    else:
        assert (ran.returncode, report["status"]) == (3, "error")
        assert "driver" in ran.stdout + ran.stderr


@pytest.fixture(scope="module")
def version():
    return output(BUILD / "gpubench", "--version").split()[1]


def test_install_and_uninstall(tmp_path):
    place = [f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/gpu"]
    prefix = tmp_path / "a stage/opt/gpu"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/neighbour").touch()
    make("install", *place)
    assert files_under(prefix) >= INSTALLED
    assert os.access(prefix / "share/gpubench/deploy/slurm/prolog-epilog.sh", os.X_OK)
    assert_stands_alone(prefix / "bin/gpubench")
    make("uninstall", *place)
    assert files_under(tmp_path) == {"a stage/opt/gpu/bin/neighbour"}


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="dpkg-deb is not installed")
def test_the_debian_package(tmp_path, version):
    make("deb")
    package = BUILD / f"gpubench_{version}_{output('dpkg', '--print-architecture').strip()}.deb"
    assert re.fullmatch(r"libc6 \(>= 2\.\d+\)\n", output("dpkg-deb", "--field", package, "Depends"))
    owners = {line.split()[1] for line in output("dpkg-deb", "--contents", package).splitlines()}
    assert owners == {"root/root"}
    output("dpkg-deb", "--extract", package, tmp_path)
    assert_stands_alone(tmp_path / "usr/bin/gpubench")
    notices = (tmp_path / "usr/share/doc/gpubench/copyright").read_text()
    assert all(name in notices for name in ("MIT License", "libcudart_static", "Jansson"))
    assert (tmp_path / "usr/share/zsh/vendor-completions/_gpubench").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="a tarball is made from a git clone")
def test_the_tarball_builds_and_installs(tmp_path, version):
    tarball = BUILD / f"gpubench-{version}.tar.gz"
    make("dist")
    first = tarball.read_bytes()
    make("dist")
    assert tarball.read_bytes() == first
    output("tar", "--extract", "--file", tarball, cwd=tmp_path)
    tree = tmp_path / f"gpubench-{version}"
    assert files_under(tree) == set(output("git", "ls-files", cwd=ROOT).splitlines())

    settings = ["BUILD=build", "ARCH=75", f"TOOLS={ROOT}/.tools", f"-j{os.cpu_count()}"]
    make("install", f"PREFIX={tmp_path}/prefix", *settings, tree=tree)
    assert_stands_alone(tmp_path / "prefix/bin/gpubench")

    # Only what a change touches is rebuilt.
    assert make(*settings, tree=tree) == ""
    planned = make("build/obj/src/workloads/vecsub/kernels.cu.o", *settings, "ARCH=80", tree=tree)
    assert planned.split() == ["NVCC", "src/workloads/vecsub/kernels.cu"]
