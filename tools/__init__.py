"""What ./dev runs. None of it is installed with assay."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
