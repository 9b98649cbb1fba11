"""Sums up what gcov counted in the build folder that is the argument. Fails if too few lines of src/ have run."""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tools import ROOT

LEAST_PERCENT = 90
FILES_SHOWN = 10
SOURCES = ROOT / "src"


def read_lines(build: Path) -> dict[Path, Counter[int]]:
    """How often each line ran. It reads the notes files, so that a file that never ran counts too."""
    notes = [str(path.relative_to(build)) for path in build.rglob("*.gcno")]
    output = subprocess.run(["gcov", "--json-format", "--stdout", *notes], cwd=build, capture_output=True, check=True)
    files: dict[Path, Counter[int]] = defaultdict(Counter)
    for document in output.stdout.splitlines():
        for file in json.loads(document)["files"]:
            path = (build / file["file"]).resolve()
            if path.is_relative_to(SOURCES) and path.exists():
                for line in file["lines"]:
                    files[path.relative_to(SOURCES)][line["line_number"]] += line["count"]
    return files


def main(build: Path) -> int:
    lines: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    missed_by_file: Counter[Path] = Counter()
    for path, counts in read_lines(build).items():
        missed_by_file[path] = sum(count == 0 for count in counts.values())
        for part in (f"src/{path.parts[0]}", "total"):
            lines[part] += len(counts)
            missed[part] += missed_by_file[path]
    for path, count in missed_by_file.most_common(FILES_SHOWN):
        print(f"{count:5} lines never ran in src/{path}")
    percent = {part: 100 * (1 - missed[part] / lines[part]) for part in sorted(lines)}
    for part, share in percent.items():
        print(f"{part:14} {share:5.1f}% of {lines[part]} lines")
    return int(percent["total"] < LEAST_PERCENT)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
