"""The worked examples, run as their page shows them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import ROOT
from harness.program import fail_on_fault
from tools.servers.daemon import STRICT, assay_program

PAGE = (ROOT / "docs/examples.md").read_text()
SCRIPTS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_shows_the_files_as_they_are():
    files = [
        path.read_text() for name in ("silver_to_gold", "rides") for path in ROOT.glob(f"examples/{name}/suites/*/*")
    ]
    assert sorted(re.findall(r"```(?:yaml|sql)\n(.*?)```", PAGE, re.DOTALL)) == sorted(files)


@pytest.mark.parametrize(("script", "verdicts"), [*zip(SCRIPTS, ("01", "001011"), strict=True)], ids=("gold", "rides"))
def test_each_command_prints_what_the_page_says(postgres, script, verdicts):
    lines = script.splitlines()
    admin = postgres.admin
    env = {
        **STRICT,
        "PATH": f"{Path(assay_program()).parent}:{os.environ['PATH']}",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres.port),
        "PGUSER": admin.user,
        "PGPASSWORD": admin.password,
    }
    marked = "".join(f'{line}\necho "<exit $?>"\n' for line in lines)
    done = subprocess.run(["bash", "-c", marked], env=env, cwd=ROOT, capture_output=True, text=True, check=False)
    fail_on_fault(done.returncode, done.stderr)
    assert "ERROR" not in done.stdout + done.stderr
    steps = list(zip(lines, re.findall(r"(.*?)<exit (\d+)>", done.stdout, re.DOTALL), strict=True))
    for line, (output, code) in steps:
        assert line.partition(" # ")[2] in output, (line, output)
        assert code == "0" or line.startswith("assay"), done.stderr
    assert "".join(code for line, (_, code) in steps if line.startswith("assay")) == verdicts
