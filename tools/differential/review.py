"""assay held against one record of GX's answers."""

from collections import Counter
from dataclasses import dataclass, field

from tools.differential.assay_side import Program, ask_assay, assay_catalog
from tools.differential.cases import Catalog
from tools.differential.compare import Comparison
from tools.differential.differences import explain
from tools.differential.record import Record
from tools.servers.postgres import Database

# Every kind takes these, so `assay kinds` does not list them.
COMMON = {
    *("row_condition", "condition_parser", "severity", "description", "notes", "meta", "windows", "id", "batch_id"),
    *("result_format", "catch_exceptions", "include_config", "rendered_content", "auto", "profiler_config"),
}
# GX's classes have these, but no suite that GX saves does.
INTERNAL = {"table", "library_metadata"}


@dataclass
class Review:
    faults: list[str] = field(default_factory=list)
    differences: Counter[str] = field(default_factory=Counter)
    same_verdicts: int = 0
    same_results: int = 0


def own_arguments(kind: str, arguments: list[str]) -> set[str]:
    """GX 0.18 also lists `column` for a kind of check on the whole table."""
    return set(arguments) - COMMON - INTERNAL - ({"column"} if kind.startswith("expect_table") else set())


def lacking(theirs: Catalog, ours: Catalog) -> list[str]:
    return [f"assay lacks {kind}" for kind in theirs if kind not in ours] + [
        f"assay lacks the argument {name} of {kind}"
        for kind in theirs
        if kind in ours
        for name in sorted(own_arguments(kind, theirs[kind]) - set(ours[kind]))
    ]


def untried(record: Record) -> list[str]:
    """An argument is tried only where GX gave a verdict with it."""
    answered = [case for case, answer in zip(record.cases, record.answers, strict=True) if "error" not in answer]
    tried = {(case.kind, name) for case in answered for name in ("", *case.kwargs)}
    return [
        f"GX answered no case of {kind} {name}"
        for kind, arguments in record.catalog.items()
        for name in ("", *sorted(own_arguments(kind, arguments)))
        if (kind, name) not in tried
    ]


def compare(program: Program, database: Database, line: str, record: Record) -> list[Comparison]:
    """The database must hold the record's tables."""
    answers = zip(record.cases, record.answers, ask_assay(program, database, record.cases), strict=True)
    return [Comparison(line, case, record.tables[case.table], theirs, ours) for case, theirs, ours in answers]


def review(program: Program, record: Record, comparisons: list[Comparison]) -> Review:
    found = Review(lacking(record.catalog, assay_catalog(program)) + untried(record))
    for comparison in comparisons:
        names, unexplained = explain(comparison)
        found.differences.update(names)
        found.same_verdicts += not comparison.fields & {"success", "error"}
        found.same_results += not comparison.fields
        if unexplained:
            found.faults.append(comparison.describe(unexplained))
    return found
