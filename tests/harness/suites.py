"""Suites for tests to run."""

import json


def check(kind, meta=None, **kwargs):
    return {"expectation_type": f"expect_{kind}", "kwargs": kwargs, "meta": meta or {}}


def write_suite(path, *checks):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"expectation_suite_name": path.stem, "expectations": checks}, indent=1))
    return path
