"""A reader at a terminal."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import free_port
from harness.program import fail_on_fault
from tools.servers.daemon import STRICT, assay_program, scrubbed

STOP_THE_DAEMON = 'for job in $(jobs -p); do kill "$job"; wait "$job" || exit; done'


def type_in(commands, folder, postgres, env):
    """What each command printed, and its exit status. A daemon gets a free port in place of the usual one."""
    port = free_port()
    env = {
        **STRICT,
        "PATH": os.environ["PATH"],
        **env,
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
