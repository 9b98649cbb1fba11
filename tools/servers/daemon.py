"""`assay serve`, and a client for it."""

import json
import os
import re
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tools.servers.server import HOST, HttpServer, Reply, ServerError, wait_until

Env = Mapping[str, str | Path | None]

# Variables that make the sanitizers and GLib tell all, and what they then say.
STRICT = {
    "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "G_DEBUG": "fatal-criticals",
    "G_SLICE": "always-malloc",  # older GLibs hide their blocks from the sanitizers otherwise
}
FAULT_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|: runtime error: |GLib-(CRITICAL|WARNING)")


def assay_program() -> str:
    if "ASSAY_PROGRAM" not in os.environ:
        raise ServerError("ASSAY_PROGRAM must name the built program; ./dev builds it and sets that")
    return str(Path(os.environ["ASSAY_PROGRAM"]).resolve())


def scrubbed(env: Env) -> dict[str, str]:
    """Nothing is inherited that could point assay at someone's database or bucket. None leaves a variable out."""
    merged: Env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **env}
    return {name: str(value) for name, value in merged.items() if value is not None}


class Daemon(HttpServer):
    """Changes to `env` and to the file `config_path` apply from the next start."""

    health_path = "/healthz"

    def __init__(self, env: Env, ini: str | None = None) -> None:
        super().__init__("daemon")
        self.env = {"ASSAY_LISTEN": f"{HOST}:{self.port}", "ASSAY_TOKEN": secrets.token_hex(16), **env}
        self.config_path = self.folder / "assay.ini"
        if ini is not None:
            self.config_path.touch(mode=0o600)
            self.config_path.write_text(ini, encoding="utf-8")

    @property
    def token(self) -> str:
        return str(self.env["ASSAY_TOKEN"] or "")

    def launch(self) -> None:
        config = ["--config", str(self.config_path)] if self.config_path.exists() else []
        self.spawn([assay_program(), "serve", *config], scrubbed(self.env))

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """A body of text or bytes goes as it is, any other as JSON. The token is the admin's; "" sends none."""
        token = self.token if token is None else token
        usual = {"Authorization": f"Bearer {token}"} if token else {}
        if not (body is None or isinstance(body, str | bytes)):
            body = json.dumps(body)
            usual["Content-Type"] = "application/json"
        data = body.encode() if isinstance(body, str) else body
        return self.exchange(method, path, data, {**usual, **(headers or {})})

    def get(self, path: str, **options: Any) -> Reply:
        return self.request("GET", path, **options)

    def post(self, path: str, body: object = None, **options: Any) -> Reply:
        return self.request("POST", path, body, **options)

    def put(self, path: str, body: object = None, **options: Any) -> Reply:
        return self.request("PUT", path, body, **options)

    def delete(self, path: str, **options: Any) -> Reply:
        return self.request("DELETE", path, **options)

    def _document(self, reply: Reply) -> Any:
        if reply.status != HTTPStatus.OK:
            raise ServerError(f"the daemon answered {reply.status}: {reply.text}\n{self.log}")
        return reply.json

    def run_job(self, request: object = None, **fields: object) -> Any:
        """The finished job, for a request given whole or field by field."""
        return self._document(self.post("/v1/jobs?wait=60", request or fields))

    def results(self, job: Mapping[str, Any]) -> Any:
        return self._document(self.get(f"/v1/jobs/{job['id']}/results"))

    def wait_for_upload(self, job: Mapping[str, Any]) -> Any:
        """The job's `report`, once it is in the bucket."""

        def uploaded() -> Any:
            report = self._document(self.get(f"/v1/jobs/{job['id']}"))["report"]
            return report if report["upload"] == "done" else None

        return wait_until(uploaded, "the report's upload")
