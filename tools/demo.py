"""./dev demo: the COREP example's story, on servers that last until Ctrl-C."""

import signal
import sys
from contextlib import ExitStack
from typing import Any

from tools.corep import BUCKET, Bank, load_bank, run_script
from tools.servers.daemon import Daemon
from tools.servers.minio import Minio
from tools.servers.postgres import Postgres
from tools.servers.server import ServerError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def say(text: str) -> None:
    print(text, flush=True)


def describe_failure(check: Any) -> str:
    config, result = check["expectation_config"], check["result"]
    subject = config["kwargs"].get("column") or config["kwargs"].get("expression", "")
    if check["exception_info"]["raised_exception"]:
        finding = check["exception_info"]["exception_message"]
    elif "unexpected_count" in result:
        finding = f"broken by {result['unexpected_count']} of {result['element_count']} rows"
    else:
        finding = f"found {result['observed_value']}"
    return f"{config['expectation_type']} ({subject}): {finding}"


def run_gate(daemon: Daemon, checkpoint: str, expected: str) -> Any:
    job = daemon.run_job(checkpoint=checkpoint, run_id="demo")
    say(f"   {checkpoint}: {job['status']}")
    for summary, details in zip(job["validations"], daemon.results(job)["validations"], strict=True):
        score = f"{summary['passed']} of {summary['evaluated']} checks held"
        say(f"     {summary['status']:<5} {summary['asset']:<24} {score}")
        for check in details["results"]:
            if not check["success"]:
                say(f"           {describe_failure(check)}")
    if job["status"] != expected:
        raise ServerError(f"{checkpoint} should have given {expected}:\n{daemon.log}")
    return job


def tell_story(daemon: Daemon, bank: Bank) -> Any:
    """Gives the job that failed."""
    exposures = bank.reader.value("SELECT count(*) FROM raw.rwa_exposures")
    say(f"\n1. A bank has loaded {exposures:,} exposures. One gate stands before the transform.")
    run_gate(daemon, "raw_gate", "PASS")
    say("\n2. The transform computes the capital ratios. Another gate stands before the filing.")
    run_script(bank.owner, "transform")
    run_gate(daemon, "mart_gate", "PASS")
    say("\n3. One exposure arrives with a typo: a risk weight of 1500, not 1.500.")
    say("   The transform would drop it in silence, and understate the bank's risk.")
    run_script(bank.owner, "typo")
    return run_gate(daemon, "raw_gate", "FAIL")


def suggest(daemon: Daemon, bank: Bank, job: Any) -> None:
    curl = f"curl -sS -H 'Authorization: Bearer {daemon.token}'"
    mend = "UPDATE raw.rwa_exposures SET risk_weight_pct = 1.5, rwa = ead * 1.5 WHERE risk_weight_pct = 1500"
    say(f"""
In a browser, sign in with the token {daemon.token}
  The report:  {daemon.url}{job["report"]["url"]}
  The console: {daemon.url}/

Read the results:
  {curl} {daemon.url}/v1/jobs/{job["id"]}/results
Mend the typo:
  psql {bank.owner.url} -c '{mend}'
Run the gate as a pipeline would; curl fails unless it passes:
  {curl} --fail -d checkpoint=raw_gate '{daemon.url}/v1/jobs?wait=60&require=pass'
See the audit trail:
  psql {bank.store.url} -c 'SELECT run_id, status, ran_at FROM audit.pipeline_run_log'
""")


def run_demo(servers: ExitStack) -> None:
    postgres = servers.enter_context(Postgres())
    bank = load_bank(postgres.create_database("corep"))
    say(f"A throwaway PostgreSQL holds examples/corep, on port {postgres.port}. assay may only SELECT its data.")
    minio = servers.enter_context(Minio()) if Minio.installed() else None
    say(f"A throwaway MinIO keeps the reports, at {minio.url}" if minio else "No MinIO found, so no uploads.")
    daemon = servers.enter_context(Daemon({**bank.env, **(minio.env(BUCKET) if minio else {})}))
    say(f"assay listens at {daemon.url}, and logs to {daemon.log_path}")

    job = tell_story(daemon, bank)
    if minio:
        say(f"\nThe auditors' copy is in MinIO: {BUCKET}/{daemon.wait_for_upload(job)['key']}")
    suggest(daemon, bank, job)
    say("Press Ctrl-C to stop the servers and delete their data.")
    signal.pause()


def interrupt(*_: object) -> None:
    """Only once, so that an impatient second Ctrl-C does not cut the clean-up short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
    try:
        with ExitStack() as servers:
            run_demo(servers)
    except KeyboardInterrupt:
        say("\nThe servers are stopped and their data is deleted.")
    except (ServerError, TimeoutError) as error:
        sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
