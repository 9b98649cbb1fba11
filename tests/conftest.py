"""Fixtures for black-box tests of the built program. Run them with `./dev test [pytest arguments]`.

PostgreSQL
    postgres          The session's server. Leave it running: other tests share it.
                      .create_database(name=None, encoding=None), .admin (a Database), .port, .log
    database          A fresh database for one test, through the superuser; module_database is one for a module.
                      .url (with a password), .name, .user, .password
                      .sql(query, parameters=None) commits and gives a list of tuples; .value(...) gives one value
                      .connect(autocommit=True) gives a psycopg connection, for holding locks
                      .login() gives the same Database through a new role, named .user, that is granted nothing
    needs_ranges, needs_icu   Skip the test on a server that lacks them.
    own_postgres      A server for one test, to .stop(), .start() and .restart(); .stop(signal.SIGQUIT) is a crash.
                      For more, or other settings: `with Postgres({"work_mem": "64kB"}) as server`.

MinIO (skips where none is installed; with CI=true, fails)
    minio             The session's server, running at the start of each test. A test may .stop() and .start() it.
                      .env(bucket) gives assay's variables; .keys(bucket), .read(bucket, key), .client, .url
    bucket            A name that no other test uses. The bucket does not exist yet.

The program (named by ASSAY_PROGRAM; it inherits only PATH; a crash or a sanitizer's report fails the test)
    assay             assay(*arguments, env=None, cwd=None, input="") gives .returncode, .stdout and .stderr.
    start_daemon      start_daemon(database=None, env=None, ini=None) gives a Daemon that answers /healthz.
                      It sets ASSAY_LISTEN, ASSAY_TOKEN and, given a database, ASSAY_DATABASE_URL. `env` overrides
                      them, and None unsets one. `ini` is the text of the --config file. A daemon that exits as it
                      starts raises ServerError with its log. When the test ends, SIGTERM must give exit status 0.
                      start_module_daemon is the same for a module.
    daemon            start_daemon(database)

A Daemon has
    .get(path), .post(path, body), .put(path, body), .delete(path), .request(method, path, body)
                      Each takes token= (the admin's by default; "" for none) and headers=, and gives a Reply with
                      .status, .headers, .body, .text and .json. A body that is not text or bytes goes as JSON.
    .run_job(checkpoint="x") or .run_job({...}) gives the finished job; .results(job); .wait_for_upload(job)
    .log, .wait_for_log(text, count=1), .url, .port, .token, .env, .config_path, .process
    .signal(number), .wait(), .stop(number=SIGTERM), .start(), .restart()

`from harness import ...` gives those classes, ROOT (the checkout), free_port() and wait_until(probe, what, timeout).
"""

import os
import secrets
from contextlib import ExitStack

import pytest

from harness import Daemon, Minio, Postgres, run_assay

NO_MINIO = "MinIO is not installed"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def own_postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def needs_ranges(postgres):
    if postgres.major < 14:
        pytest.skip("the fast paths for large tables need PostgreSQL 14")


@pytest.fixture
def needs_icu(postgres):
    if not postgres.has_icu:
        pytest.skip("this PostgreSQL was built without ICU")


def fresh_database(postgres):
    database = postgres.create_database()
    yield database
    database.drop()


database = pytest.fixture(fresh_database, name="database")
module_database = pytest.fixture(fresh_database, name="module_database", scope="module")


@pytest.fixture(scope="session")
def session_minio():
    if not Minio.installed():
        if os.environ.get("CI") == "true":
            pytest.fail(f"{NO_MINIO}, and CI may not skip its tests", pytrace=False)
        pytest.skip(NO_MINIO)
    with Minio() as server:
        yield server


@pytest.fixture
def minio(session_minio):
    session_minio.start()
    return session_minio


@pytest.fixture
def bucket():
    return f"reports-{secrets.token_hex(6)}"


@pytest.fixture(scope="session")
def assay():
    return run_assay


def daemon_starter():
    with ExitStack() as started:

        def start(database=None, env=None, ini=None):
            source = {"ASSAY_DATABASE_URL": database.url} if database else {}
            return started.enter_context(Daemon({**source, **(env or {})}, ini))

        yield start


start_daemon = pytest.fixture(daemon_starter, name="start_daemon")
start_module_daemon = pytest.fixture(daemon_starter, name="start_module_daemon", scope="module")


@pytest.fixture
def daemon(database, start_daemon):
    return start_daemon(database)


def pytest_terminal_summary(terminalreporter):
    skipped = [report for report in terminalreporter.stats.get("skipped", []) if NO_MINIO in str(report.longrepr)]
    if skipped:
        terminalreporter.write_sep("!", f"{NO_MINIO}: {len(skipped)} TESTS DID NOT RUN", red=True, bold=True)
        for report in skipped:
            terminalreporter.write_line(report.nodeid)
        terminalreporter.write_line("Put minio or micromamba on PATH to run them.")
