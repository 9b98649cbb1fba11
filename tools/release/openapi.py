"""Runs schemathesis against a throwaway daemon. The first argument is its program, and it gets the others."""

import subprocess
import sys

from tools import ROOT
from tools.servers.daemon import STRICT, Daemon, scrubbed
from tools.servers.postgres import Postgres


def start_daemon(postgres: Postgres) -> Daemon:
    """Generated suites may carry any SQL, so the data source's login is granted nothing."""
    return Daemon({**STRICT, "ASSAY_STORE_URL": postgres.admin.url, "ASSAY_DATABASE_URL": postgres.admin.login().url})


def main(program: str, *arguments: str) -> int:
    with Postgres() as postgres, start_daemon(postgres) as daemon:
        command = [program, "--config-file", str(ROOT / "api" / "schemathesis.toml"), "run"]
        command += [f"{daemon.url}/openapi.json", "--checks=all", "--seed=1"]
        command += [f"--header=Authorization: Bearer {daemon.token}", *arguments]
        status = subprocess.run(command, cwd=daemon.folder, env=scrubbed({}), check=False).returncode
        if daemon.stop() != 0:
            print(f"The daemon did not stop cleanly:\n{daemon.log}")
            return 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
