"""assay's answers, and its catalog."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools.differential.cases import Case, Catalog
from tools.differential.record import Answer
from tools.servers.daemon import assay_program, scrubbed
from tools.servers.postgres import Database

Program = Callable[..., subprocess.CompletedProcess[str]]


def run_assay(*arguments: str, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run([assay_program(), *arguments], env=scrubbed(env), capture_output=True, text=True, check=False)


def assay_catalog(program: Program) -> Catalog:
    sections = program("kinds", env={}).stdout.split("\n### ")[1:]
    return {section.split()[0]: re.findall(r"^\| `(\w+)`", section, re.MULTILINE) for section in sections}


def run_suite(program: Program, database: Database, cases: list[Case]) -> list[Answer]:
    """A suite that is refused is halved until the checks at fault stand alone."""
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "suite.json")
        suite.write_text(json.dumps({"expectations": [{"type": case.kind, "kwargs": case.kwargs} for case in cases]}))
        env = {"ASSAY_DATABASE_URL": database.url, "ASSAY_SAMPLES": "shown"}
        done = program("run", "--json", "--suite", str(suite), "--table", cases[0].table, env=env)
    if not done.stdout:
        if done.returncode != 2:
            raise RuntimeError(f"assay ended with status {done.returncode}: {done.stderr}")
        if len(cases) == 1:
            return [{"error": done.stderr.strip()}]
        half = len(cases) // 2
        return run_suite(program, database, cases[:half]) + run_suite(program, database, cases[half:])
    return [
        {"error": check["exception_info"]["exception_message"]}
        if check["exception_info"]["raised_exception"]
        else {"success": check["success"], **check["result"]}
        for check in json.loads(done.stdout)["validations"][0]["results"]
    ]


def ask_assay(program: Program, database: Database, cases: list[Case]) -> list[Answer]:
    """All of a table's checks run as one suite, so that they share scans as in real use."""
    answers: dict[int, Answer] = {}
    for table in {case.table for case in cases}:
        numbers = [number for number, case in enumerate(cases) if case.table == table]
        answers.update(zip(numbers, run_suite(program, database, [cases[n] for n in numbers]), strict=True))
    return [answers[number] for number in range(len(cases))]
