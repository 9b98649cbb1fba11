"""The pages that a reader types in from top to bottom, run as they stand.

Airflow's commands run only if AIRFLOW_VENV names its installation, as under ./dev airflow.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, free_port
from harness.manual import blocks
from harness.program import fail_on_fault
from tools.servers.airflow import private_env
from tools.servers.daemon import STRICT, assay_program, scrubbed

AIRFLOW_VENV = os.environ.get("AIRFLOW_VENV")
INSTALLS = re.compile(r"\bsudo |\./dev ")
NEEDS_AIRFLOW = re.compile(r"\bairflow |\$dags")
GATES = ("assay run", "airflow dags test")
STOP_THE_DAEMON = 'for job in $(jobs -p); do kill "$job"; wait "$job" || exit; done'


def type_in(commands, folder, postgres):
    """What each command printed, and its exit status. A daemon gets a free port in place of the usual one."""
    port = free_port()
    env = {
        **STRICT,
        **(private_env(Path(AIRFLOW_VENV), folder) if AIRFLOW_VENV else {"PATH": os.environ["PATH"]}),
        "ASSAY_LISTEN": f"127.0.0.1:{port}",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres.port),
        "PGUSER": postgres.admin.user,
        "PGPASSWORD": postgres.admin.password,
    }
    env["PATH"] = f"{Path(assay_program()).parent}:{env['PATH']}"
    script = "".join(f'{command}\necho "<exit $?>"\n' for command in commands).replace(":8700", f":{port}")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["bash", "-c", script + STOP_THE_DAEMON]
    with subprocess.Popen(command, env=scrubbed(env), cwd=folder, start_new_session=True, **pipes) as shell:
        try:
            output, _ = shell.communicate()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            for name in re.findall(r"^createdb (\w+)", script, re.MULTILINE):
                postgres.admin.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
    fail_on_fault(shell.returncode, output + "".join(log.read_text() for log in folder.glob("*.log")))
    assert shell.returncode == 0, output
    return re.findall(r"(.*?)<exit (\d+)>", output, re.DOTALL)


@pytest.mark.parametrize(
    ("scripts", "start", "verdicts"),
    [
        pytest.param(blocks("README.md", "sh"), ".", "0", id="readme"),
        pytest.param(blocks("docs/getting-started.md", "sh"), ".", "0011" if AIRFLOW_VENV else "01", id="started"),
        pytest.param(blocks("docs/examples.md", "sh")[:1], ".", "01", id="gold"),
        pytest.param(blocks("docs/examples.md", "sh")[1:], ".", "001011", id="rides"),
        pytest.param(blocks("examples/corep/README.md", "sh"), "examples/corep", "001", id="corep"),
    ],
)
def test_each_command_prints_what_the_page_says(postgres, tmp_path, scripts, start, verdicts):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = [command for script in scripts if not INSTALLS.search(script.text) for command in script.commands]
    commands = [command for command in commands if AIRFLOW_VENV or not NEEDS_AIRFLOW.search(command)]
    steps = list(zip(commands, type_in(commands, tmp_path / start, postgres), strict=True))
    for command, (output, status) in steps:
        assert command.splitlines()[-1].partition(" # ")[2] in output, (command, output)
        assert status == "0" or command.startswith(GATES), (command, output)
        assert "ERROR:" not in output or command.startswith("airflow"), "psql goes on after an error in a file"
    assert "".join(status for command, (_, status) in steps if command.startswith(GATES)) == verdicts
    assert not any("Published" in output for _, (output, status) in steps if status != "0")


def test_the_worked_examples_show_the_files_as_they_are():
    files = [
        path.read_text() for name in ("silver_to_gold", "rides") for path in ROOT.glob(f"examples/{name}/suites/*/*")
    ]
    assert sorted(block.text for block in blocks("docs/examples.md", "yaml", "sql")) == sorted(files)
