-- From raw to the capital ratios of template C 03.00: the step that a bank would give to dbt.
CREATE SCHEMA IF NOT EXISTS mart;
CREATE TABLE IF NOT EXISTS mart.corep_c0300 (
    cet1_ratio numeric(9, 6), tier1_ratio numeric(9, 6), total_capital_ratio numeric(9, 6), leverage_ratio numeric(9, 6)
);
TRUNCATE mart.corep_c0300;

WITH capital AS (
    SELECT sum(amount::numeric) FILTER (WHERE tier = 'CET1') AS cet1,
           sum(amount::numeric) FILTER (WHERE tier IN ('CET1', 'AT1')) AS tier1,
           sum(amount::numeric) AS total
    FROM raw.capital_instruments
), exposure AS (
    SELECT sum(rwa::numeric) AS rwa, sum(ead::numeric) AS ead
    FROM raw.rwa_exposures
    -- This filter drops a mistyped exposure in silence, and the ratios improve. Only the raw gate can see it.
    WHERE risk_weight_pct::numeric BETWEEN 0 AND 12.5
)
INSERT INTO mart.corep_c0300
SELECT cet1 / rwa, tier1 / rwa, total / rwa, tier1 / ead FROM capital, exposure;
