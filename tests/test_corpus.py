"""Suites and checkpoints from public repositories, where a collection of them lies beside the checkout."""

import pytest

from harness import ROOT

CORPUS = ROOT.parent / "shared" / "corpus"
FILES = sorted(path for path in CORPUS.glob("gx-*/**/*") if path.is_file())

# The files that use their owner's own kinds or wrapper format, use URNs, or misspell an argument, each with the names
# at fault. Every other file loads.
REFUSED = {
    "MDS-BD--data_quality_check.json": [
        "expect_column_length_match_input_length",
        "expect_column_pair_a_to_be_approximately_smaller_or_equal_than_b",
        "expect_multicolumn_customer_id_user_id_device_id",
    ],
    "Sage-Bionetworks--data_values_expectations.json": ['"fitbit', '"healthkit'],
    "Sage-Bionetworks--metabolomics.json": [
        "expect_column_values_to_have_list_length",
        "expect_column_values_to_have_list_members",
        '"strict_min_value"; the nearest is "strict_min"',
    ],
    "great-expectations--npi_small_db_table-critical.json": ["urn:great_expectations:validations:npi_small_file"],
    "great-expectations--parameterized_expression_expectation_suite_fixture.json": [
        "urn:great_expectations:validations:source_patient_data"
    ],
}

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus lies beside the checkout")


def test_every_other_file_loads(assay):
    assert {path.name for path in FILES} > set(REFUSED)
    done = assay("lint", *(path for path in FILES if path.name not in REFUSED))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("name", "faults"), REFUSED.items())
def test_refused_by_name_and_for_nothing_else(assay, name, faults):
    done = assay("lint", CORPUS / "gx-suites" / name)
    assert done.returncode == 1
    for fault in faults:
        assert fault in done.stdout
    for problem in done.stdout.splitlines()[:-1]:
        if not problem.endswith("expectations: is missing"):
            assert any(fault in problem for fault in faults)
            assert "the nearest" in problem or "URN" in problem
