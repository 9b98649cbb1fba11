"""Headless Chromium, driven over its DevTools pipe. It resolves no name, so it reaches only 127.0.0.1 and files."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it has none under root or in a container, and it opens only our own pages
    "--no-first-run",
    "--no-proxy-server",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-breakpad",
    "--disable-sync",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-features=BackForwardCache,RenderDocument,AutofillServerCommunication,NetworkTimeServiceQuerying",
    "--password-store=basic",
    "--hide-scrollbars",
)
# Chromium reads descriptor 3 and writes 4.
LAUNCH = ("setpriv", "--pdeathsig", "KILL", "sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh")


class BrowserError(RuntimeError):
    pass


class Browser:
    """One tab. `events` holds what has happened since the page began to load."""

    @staticmethod
    def installed() -> bool:
        """A snap does not count: it has a /tmp of its own, and cannot see the tests' files."""
        program = shutil.which("chromium")
        return program is not None and Path(program).resolve().name != "snap"

    def __enter__(self) -> "Browser":
        self.home = tempfile.mkdtemp(prefix="assay-chromium-")
        self.process = subprocess.Popen(
            [*LAUNCH, *FLAGS, f"--user-data-dir={self.home}"],
            env={"PATH": os.environ["PATH"], "HOME": self.home, "TMPDIR": self.home},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.unread, self.calls = b"", 0
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.look()
        return self

    def __exit__(self, *_: object) -> None:
        """Chromium ends when its pipe closes."""
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
            shutil.rmtree(self.home, ignore_errors=True)

    def _receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            if not (more := self.process.stdout.read(1 << 20)):
                raise BrowserError(f"Chromium exited with status {self.process.wait()}")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self.calls:
            continue
        if "error" in message:
            raise BrowserError(f"{method}: {message['error']}")
        return message["result"]

    def happened(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        if "exceptionDetails" in reply:
            raise BrowserError(f"{script}: {reply['result']['description']}")
        return reply["result"].get("value")

    def _await_load(self) -> None:
        while not self.happened("Page.loadEventFired"):
            self._receive()

    def open(self, url: str) -> None:
        self.events.clear()
        self.call("Page.navigate", url=url)
        self._await_load()

    def follow(self, selector: str) -> None:
        """Clicks the link or the button, and waits for the page that comes of it."""
        self.events.clear()
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")
        self._await_load()

    def fill(self, name: str, value: str) -> None:
        self.evaluate(f"document.querySelector('[name={name}]').value = {json.dumps(value)}")

    def sign_in(self, token: str) -> None:
        self.fill("token", token)
        self.follow("button")

    def texts(self, selector: str) -> list[str]:
        found = self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.innerText ?? e.textContent)"
        )
        return [" ".join(text.split()) for text in found]

    def look(self, width: int = 1100, height: int = 800, scheme: str = "light", media: str = "screen") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call(
            "Emulation.setEmulatedMedia", media=media, features=[{"name": "prefers-color-scheme", "value": scheme}]
        )

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
