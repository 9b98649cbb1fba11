"""What tests import beside their fixtures. conftest.py describes it all."""

from harness.program import Daemon, run_assay
from tools import ROOT
from tools.servers.minio import Minio
from tools.servers.postgres import Database, Postgres
from tools.servers.server import Reply, ServerError, free_port, wait_until

__all__ = [
    "ROOT",
    "Daemon",
    "Database",
    "Minio",
    "Postgres",
    "Reply",
    "ServerError",
    "free_port",
    "run_assay",
    "wait_until",
]
