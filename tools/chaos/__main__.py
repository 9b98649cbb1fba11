"""Runs jobs on three daemons under seeded faults, and then checks every promise."""

import argparse
import sys
from contextlib import ExitStack

from tools import ROOT
from tools.chaos.rig import Rig
from tools.chaos.run import breaches, storm

BREACHES_SHOWN = 10
LOGS = ROOT / "build" / "chaos"


def print_figures(rig: Rig) -> None:
    for status, count, again in rig.database.sql(
        "SELECT status, count(*), count(*) FILTER (WHERE attempts > 1) FROM audit.assay_jobs GROUP BY 1 ORDER BY 1"
    ):
        print(f"{count:6} {status}, {again} of them after more than one attempt")
    for error, count in rig.database.sql(
        "SELECT left(error, 100), count(*) FROM audit.assay_jobs WHERE error IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"
    ):
        print(f"{count:12} {error}")


def keep_logs(rig: Rig) -> None:
    LOGS.mkdir(parents=True, exist_ok=True)
    for number, server in enumerate([*rig.daemons, rig.postgres, rig.minio]):
        (LOGS / f"{number}-{server.name}.log").write_text(server.log, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2200)
    parser.add_argument("--faults", type=int, default=110)
    options = parser.parse_args()
    if min(options.jobs, options.faults) < 1:
        parser.error("--jobs and --faults must be 1 or more")
    with ExitStack() as stack:
        rig = Rig(stack)
        stack.callback(keep_logs, rig)
        told = storm(rig, options.seed, options.jobs, options.faults)
        print(f"Seed {options.seed}: {len(told)} jobs accepted under {options.faults} faults. The logs go to {LOGS}.")
        print_figures(rig)
        found = breaches(rig, told)
    for promise, lines in found.items():
        print(f"{'BROKEN' if lines else 'kept':6} {promise}", *lines[:BREACHES_SHOWN], sep="\n           ")
    return int(any(found.values()))


if __name__ == "__main__":
    sys.exit(main())
