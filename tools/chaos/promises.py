"""What must hold once the faults are over. Each function gives a line for every breach."""

import hashlib
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from tools.chaos.gates import CHECKPOINTS
from tools.chaos.rig import BUCKET, Rig
from tools.servers.daemon import FAULT_REPORT, assay_program, scrubbed

Told = Mapping[str, str | None]

ONCE_FOR_EACH_JOB = {
    "reports": "SELECT job_id FROM audit.assay_reports",
    "uploads": "SELECT job_id FROM audit.assay_uploads",
    "rows in the run log": "SELECT run_id FROM audit.pipeline_run_log",
    **{
        f"{kind} records": f"SELECT subject FROM audit.assay_chain WHERE kind = '{kind}'"
        for kind in ("verdict", "report", "upload")
    },
}


def jobs(rig: Rig) -> list[tuple[str, str, str]]:
    """Also those that were committed while their caller's connection broke."""
    return rig.database.sql("SELECT id::text, checkpoints[1], status FROM audit.assay_jobs")


def count(rig: Rig, query: str) -> Counter[str]:
    return Counter(str(job) for (job,) in rig.database.sql(query))


def verdicts(rig: Rig, told: Told) -> Iterator[str]:
    stored = {job: status for job, _, status in jobs(rig)}
    for job, heard in told.items():
        if job not in stored:
            yield f"{job} has no verdict"
        elif heard not in (None, stored[job]):
            yield f"{job} was {heard}, and is now {stored[job]}"


def audit_rows(rig: Rig, _: Told) -> Iterator[str]:
    finished = jobs(rig)
    once = Counter(job for job, _, _ in finished)
    wanted = {what: (query, once) for what, query in ONCE_FOR_EACH_JOB.items()}
    checks = Counter({job: CHECKPOINTS[name].checks for job, name, _ in finished})
    wanted["checks' rows"] = ("SELECT job_id FROM audit.assay_check_results", checks)
    for what, (query, expected) in wanted.items():
        found = count(rig, query)
        for job in (found - expected) + (expected - found):
            yield f"{job} has {found[job]} {what}, not {expected[job]}"


def right_verdicts(rig: Rig, _: Told) -> Iterator[str]:
    finished = jobs(rig)
    for job, name, status in finished:
        if status not in ("ERROR", CHECKPOINTS[name].verdict):
            yield f"{job} of the checkpoint {name} is {status}"
    if 2 * sum(status == "ERROR" for _, _, status in finished) >= len(finished):
        yield "half of the jobs or more are ERROR, which proves too little"


def reports(rig: Rig, _: Told) -> Iterator[str]:
    wanted = dict(
        rig.database.sql("SELECT report_key, sha256 FROM audit.assay_jobs JOIN audit.assay_reports ON job_id = id")
    )
    found = {key for key in rig.minio.keys(BUCKET) if re.fullmatch(r"reports/[0-9-]+/[0-9a-f-]+\.html", key)}
    for key in found ^ wanted.keys():
        yield f"{key} is only in the {'bucket' if key in found else 'store'}"
    for key in found & wanted.keys():
        if hashlib.sha256(rig.minio.read(BUCKET, key)).hexdigest() != wanted[key]:
            yield f"{key} differs from the stored report"


def evidence(rig: Rig, _: Told) -> Iterator[str]:
    env = scrubbed(rig.env(rig.database.url))
    done = subprocess.run([assay_program(), "verify"], env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        yield done.stdout + done.stderr


def daemons(rig: Rig, _: Told) -> Iterator[str]:
    yield from rig.mishaps
    for which, daemon in enumerate(rig.daemons):
        if (status := daemon.stop()) != 0:
            yield f"daemon {which} ended with status {status}"
        yield from filter(FAULT_REPORT.search, daemon.log.splitlines())
        if rig.database.password in daemon.log or rig.minio.password in daemon.log:
            yield f"daemon {which} has logged a password"


PROMISES: dict[str, Callable[[Rig, Told], Iterator[str]]] = {
    "every accepted job has one verdict, the one that its caller heard": verdicts,
    "every job has one set of audit rows": audit_rows,
    "no job on bad data is PASS, and none on good data is FAIL": right_verdicts,
    "every report is in the bucket once, unaltered": reports,
    "assay verify finds the evidence intact": evidence,
    "no daemon crashed, logged a password or deadlocked the loader": daemons,
}
