"""Builds saved reports for the tests, and reads each format with an independent judge."""

import io
import json
import re
import shutil
import subprocess
import time
from datetime import datetime
from xml.etree import ElementTree

import jsonschema
import pandas
import pytest
from harness import ROOT
from ocp import read_ocp

EXIT_CODES = {"pass": 0, "fail": 1, "error": 3, "incomplete": 4}
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "data/report.schema.json").read_text()))


def hours_ago(hours):
    return time.strftime("%FT%TZ", time.gmtime(time.time() - 3600 * hours))


def as_on(started):
    """The option that has `compare` count the runs that were recent at that time."""
    age = time.time() - datetime.strptime(started, "%Y-%m-%dT%H:%M:%S%z").timestamp()
    return f"--max-age={age // 3600 + 74:.0f}h"


NOW = hours_ago(0)
# The days of a month that ended over a week ago, from 1.
DAYS = [hours_ago(24 * (40 - day))[:10] for day in range(32)]


def make_result(uuid, rate=1e12, spread=0.001, **fields):
    return {
        "workload": "vecsub",
        "variant": "tuned",
        "device": uuid,
        "status": "pass",
        "reason": None,
        "params": {"size": 1 << 28, "precision": "fp32", "seed": 1},
        "metrics": {"bytes_per_second": rate, "spread_ratio": spread, "mismatches": 0},
        "faults": [],
        "warnings": [],
    } | fields


def make_report(node, rate=1e12, *, card="Card A", result=None, **fields):
    """One passing vecsub run on host node<node>, whose GPU is GPU-<node>."""
    uuid = f"GPU-{node}"
    only = make_result(uuid, rate, **(result or {}))
    return {
        "schema": 1,
        "version": "0.1.0",
        "status": only["status"],
        "simulated": False,
        "injected": False,
        "host": f"node{node}",
        "started": NOW,
        "command": ["gpubench", "vecsub"],
        "devices": [{"index": 0, "uuid": uuid, "name": card, "sm_count": 132}],
        "results": [only],
    } | fields


def save(path, report):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(report))
    return path


def save_all(folder, reports):
    for number, report in enumerate(reports):
        save(folder / f"{number}.json", report)
    return folder


def check_with(program, *arguments, text):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    judged = subprocess.run(
        [program, *arguments], input=text.encode(), capture_output=True, check=False
    )
    assert judged.returncode == 0, (judged.stdout + judged.stderr).decode()


def read_json(text):
    report = json.loads(text)
    SCHEMA.validate(report)
    return report


def read_csv(text):
    return pandas.read_csv(io.BytesIO(text.encode()), float_precision="round_trip")


def read_markup(text):
    """The root element of JUnit's XML, or of the HTML page, which is well-formed XML too."""
    check_with("xmllint", "--noout", "--nonet", "-", text=text)
    return ElementTree.fromstring(text)


def read_prometheus(text):
    """Each sample as (name, labels, value)."""
    check_with("promtool", "check", "metrics", text=text)
    samples = []
    for name, labels, value in re.findall(r"^(\w+)\{(.*)\} (\S+)$", text, re.MULTILINE):
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
        labels = {key: json.loads(quoted, strict=False) for key, quoted in pairs}
        samples.append((name, labels, float(value)))
    series = {(name, frozenset(labels.items())) for name, labels, _ in samples}
    assert len(series) == len(samples), "a series is repeated"
    return samples


def read_line(text):
    assert text.count("\n") == 1 and text.endswith("\n")
    return text


READERS = {
    ".json": read_json,
    ".csv": read_csv,
    ".xml": read_markup,
    ".prom": read_prometheus,
    ".html": read_markup,
    ".jsonl": read_ocp,
    ".line": read_line,
}


def draw_all(gpubench, folder, *arguments, **options):
    """Runs a command once with every output, and returns what each judge read, by file ending."""
    outputs = [word for ending in READERS for word in ("-o", folder / f"drawn{ending}")]
    text = gpubench(*arguments, *outputs, **options).out
    drawn = {end: read((folder / f"drawn{end}").read_text()) for end, read in READERS.items()}
    return drawn | {".txt": text}


def text_of(element):
    return "".join(element.itertext())
