"""Runs checks through `assay run` and gives their results."""

import json
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

from harness.program import run_assay


def check(kind, column=None, meta=None, **kwargs):
    """`kind` may leave out "expect_", and "*" stands for "column_values_to_"."""
    name = kind.replace("*", "column_values_to_")
    name = name if name.startswith("unexpected") else f"expect_{name}"
    arguments = {**({"column": column} if column else {}), **kwargs}
    return {"expectation_type": name, "kwargs": arguments, **({"meta": meta} if meta else {})}


def write_suite(path, *checks):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"expectation_suite_name": path.stem, "expectations": checks}, indent=1))
    return path


class Run:
    def __init__(self, process: subprocess.CompletedProcess):
        assert process.stdout, process.stderr
        self.text = process.stdout + process.stderr
        self.code = process.returncode
        [self.validation] = json.loads(process.stdout, parse_float=Decimal)["validations"]
        self.results = self.validation["results"]
        self.statuses = [result["meta"]["status"] for result in self.results]
        self.errors = [result["exception_info"]["exception_message"] for result in self.results]
        self.sql = [scan["sql"] for scan in self.validation["meta"]["scans"]]

    def field(self, name):
        """That field of each check's result; an error's message where there is one."""
        return [error or result["result"].get(name) for error, result in zip(self.errors, self.results, strict=True)]


def run_checks(database, checks, *arguments, table="t", env=None, samples="shown"):
    """`database` is a Database or a URL. With `table` None, name the rows in `arguments`."""
    with tempfile.TemporaryDirectory() as folder:
        suite = write_suite(Path(folder, "suite.json"), *checks)
        settings = {"ASSAY_DATABASE_URL": getattr(database, "url", database), "ASSAY_SAMPLES": samples, **(env or {})}
        rows = ("--table", table) if table else ()
        return Run(run_assay("run", "--json", "--suite", str(suite), *rows, *arguments, env=settings))
