"""assay beside the real dbt, on the same project."""
