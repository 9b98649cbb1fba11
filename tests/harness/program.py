"""The built program, watched for crashes and sanitizer reports."""

import signal
import subprocess

import pytest

from tools.servers import daemon
from tools.servers.daemon import FAULT_REPORT, STRICT
from tools.servers.server import wait_until

CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGFPE, -signal.SIGILL, -signal.SIGTRAP}


def fail_on_fault(status, output):
    if status in CRASHES or FAULT_REPORT.search(output):
        pytest.fail(f"assay crashed or a sanitizer spoke (exit status {status}):\n{output}", pytrace=False)


def run_assay(*arguments, env=None, cwd=None, input="", timeout=60):
    done = subprocess.run(
        [daemon.assay_program(), *map(str, arguments)],
        env=daemon.scrubbed({**STRICT, **(env or {})}),
        cwd=cwd,
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
    fail_on_fault(done.returncode, done.stderr)
    return done


class Daemon(daemon.Daemon):
    def __init__(self, env, ini=None):
        super().__init__({**STRICT, **env}, ini)

    def wait(self, timeout=60):
        status = super().wait(timeout)
        fail_on_fault(status, self.log)
        return status

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.count(text) >= count, f"{text!r} in the log", timeout=30)

    def close(self):
        was_running = self.running
        print(self.log)  # pytest shows it if the test failed
        super().close()
        if was_running:
            assert self.process.returncode == 0, "the daemon must exit with status 0 on SIGTERM"
