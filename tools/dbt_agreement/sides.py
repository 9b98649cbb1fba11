"""Each tool's answers to a project's tests, in dbt's words."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tools.servers.postgres import Database
from tools.servers.server import HOST

NO_TELEMETRY = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}


class Answer(NamedTuple):
    status: str  # pass, warn, fail or error
    failures: int | None


Answers = dict[str, Answer]


class DbtError(RuntimeError):
    pass


def write_profile(project: Path, name: str, database: Database, schema: str) -> None:
    login = {"host": HOST, "port": database.server.port, "user": database.user, "password": database.password}
    output = {"type": "postgres", **login, "dbname": database.name, "schema": schema, "threads": os.cpu_count()}
    (project / "profiles.yml").write_text(json.dumps({name: {"target": "dev", "outputs": {"dev": output}}}))


def dbt_environment(project: Path) -> dict[str, str]:
    return {"PATH": os.defpath, "HOME": str(project), "LANG": "C.UTF-8", **NO_TELEMETRY}


def call_dbt(dbt: Path, project: Path, *command: str) -> None:
    """Failing tests are no error."""
    done = subprocess.run(
        [dbt, *command], cwd=project, env=dbt_environment(project), capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        raise DbtError(f"dbt {command[0]} exited with {done.returncode}: {(done.stdout + done.stderr)[-3000:]}")


def run_dbt(dbt: Path, project: Path, *command: str, writes: str = "run_results.json") -> Any:
    """Gives the file that the command writes."""
    written = project / "target" / writes
    written.unlink(missing_ok=True)
    call_dbt(dbt, project, *command)
    return json.loads(written.read_text())


def read_tests(run_results: Any) -> Answers:
    return {
        result["unique_id"].split(".")[2]: Answer(result["status"], result["failures"])
        for result in run_results["results"]
    }


def read_freshness(sources: Any) -> Answers:
    statuses = {"error": "fail", "runtime error": "error"}
    return {
        "_".join(["source_freshness", *result["unique_id"].split(".")[2:]]): Answer(
            statuses.get(result["status"], result["status"]), None
        )
        for result in sources["results"]
    }


def read_assay(results: Any) -> Answers:
    answers = {}
    for validation in results["validations"]:
        for result in validation["results"]:
            meta = result["meta"]
            name = meta["name"]
            warns = meta["status"] == "FAIL" and not meta["blocking"]
            if name in answers:
                raise DbtError(f"assay ran two tests named {name}")
            failures = meta.get("failures")
            # dbt gives no count for a test that its thresholds let pass.
            borne = failures and meta["status"] == "PASS"
            answers[name] = Answer("warn" if warns else meta["status"].lower(), 0 if borne else failures)
    return answers


def disagreements(ours: Mapping[str, Answer], theirs: Mapping[str, Answer]) -> list[str]:
    """A test that only one side has is one too."""
    return [
        f"{name}: assay {ours.get(name)}, expected {theirs.get(name)}"
        for name in sorted({*ours, *theirs})
        if ours.get(name) != theirs.get(name)
    ]
