"""DuckDB's program, which assay needs for Parquet and the tests for writing it."""

import os
import shutil
import subprocess

import pytest

needs_duckdb = pytest.mark.skipif(
    not shutil.which("duckdb") and os.environ.get("CI") != "true", reason="DuckDB is not installed"
)


def write_parquet(path, query):
    script = f"SET autoinstall_known_extensions = false; COPY ({query}) TO '{path}' (FORMAT parquet)"
    subprocess.run(["duckdb", "-init", os.devnull, "-c", script], check=True)
