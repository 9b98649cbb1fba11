"""Runs generated checks through the real Great Expectations (GX) and through assay, and compares the results."""
