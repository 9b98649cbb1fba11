"""Where two answers to one check differ."""

import json
import math
from dataclasses import dataclass
from typing import Any

from tools.differential.cases import Case
from tools.differential.record import Answer
from tools.differential.tables import Row

ABSENT = "(absent)"
# SQL gives these in no order of its own.
UNORDERED = ("partial_unexpected_list", "partial_missing_list")


def alike(theirs: Any, ours: Any, tolerance: float = 1e-12) -> bool:
    """GX works in doubles, so numbers may differ in their last digits. assay may add keys to an object."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return all(key in ours and alike(value, ours[key], tolerance) for key, value in theirs.items())
    if isinstance(theirs, list) and isinstance(ours, list):
        return len(theirs) == len(ours) and all(alike(*pair, tolerance) for pair in zip(theirs, ours, strict=True))
    if type(theirs) in (int, float) and type(ours) in (int, float):
        return math.isclose(theirs, ours, rel_tol=tolerance, abs_tol=1e-15)
    return type(theirs) is type(ours) and theirs == ours


def in_order(values: list[Any]) -> list[Any]:
    return sorted(values, key=lambda value: json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True))


@dataclass(frozen=True)
class Comparison:
    line: str
    case: Case
    rows: list[Row]
    theirs: Answer
    ours: Answer

    def differs_in(self, field: str, tolerance: float = 1e-12) -> bool:
        theirs, ours = self.theirs.get(field, ABSENT), self.ours.get(field, ABSENT)
        if field in UNORDERED and isinstance(theirs, list) and isinstance(ours, list):
            theirs, ours = in_order(theirs), in_order(ours)
        return not alike(theirs, ours, tolerance)

    @property
    def fields(self) -> set[str]:
        """Those of GX's fields that assay lacks, or gives another value. Two errors agree, whatever their words."""
        if "error" in self.theirs or "error" in self.ours:
            return set() if "error" in self.theirs and "error" in self.ours else {"error"}
        return {field for field in self.theirs if self.differs_in(field)}

    def describe(self, fields: set[str]) -> str:
        case = self.case
        lines = [f"GX {self.line} on {case.engine}, table {case.table}: {case.kind} {json.dumps(case.kwargs)}"]
        for field in sorted(fields):
            for name, answer in (("GX", self.theirs), ("assay", self.ours)):
                lines.append(f"  {field} in {name:5} {json.dumps(answer.get(field, ABSENT))}")
        return "\n".join(lines)
