-- A made-up bank: the four raw tables, with typed columns.

-- A number from 0 up to 1 that its arguments decide. setseed() gives other numbers in other versions of PostgreSQL.
CREATE FUNCTION pg_temp.draw(seed text, n integer) RETURNS numeric LANGUAGE sql IMMUTABLE
    AS $$ SELECT ('x' || left(md5(seed || n), 7))::bit(28)::integer / 268435456.0 $$;

CREATE SCHEMA raw;

CREATE TABLE raw.capital_instruments (
    instrument_id text, name text, tier text, amount numeric(18, 2), currency text,
    issuance_date date, maturity_date date
);
INSERT INTO raw.capital_instruments
SELECT 'CAP-' || to_char(n, 'FM000'), name || ', series ' || n, tier,
       size * (0.5 + pg_temp.draw('amount', n)),
       (ARRAY['EUR', 'EUR', 'USD', 'GBP'])[1 + n % 4],
       issued, issued + term
FROM (VALUES (1, 6, 'CET1', 'Ordinary shares', 80e6, NULL),
             (7, 10, 'AT1', 'Perpetual convertible notes', 15e6, NULL),
             (11, 60, 'T2', 'Subordinated notes', 2e6, interval '15 years'))
         AS kinds (first, last, tier, name, size, term),
     generate_series(first, last) AS n,
     LATERAL (SELECT date '2018-01-01' + (2500 * pg_temp.draw('issued', n))::integer AS issued) AS dates;

CREATE TABLE raw.rwa_exposures (
    exposure_id text PRIMARY KEY, exposure_class text,
    ead numeric(18, 2), risk_weight_pct numeric(8, 4), rwa numeric(18, 2)
);
INSERT INTO raw.rwa_exposures
SELECT 'EXP-' || to_char(n, 'FM00000'), class, ead, weight, trunc(ead * weight, 2)
FROM (VALUES (1, 100, 'central_governments', 12e6, ARRAY[0, 0, 0.2]),
             (101, 250, 'institutions', 5e6, ARRAY[0.2, 0.3, 0.5]),
             (251, 850, 'corporates', 4e6, ARRAY[0.75, 1, 1.5]),
             (851, 1450, 'retail', 50e3, ARRAY[0.45, 0.75, 0.75]),
             (1451, 1950, 'real_estate', 900e3, ARRAY[0.2, 0.35, 0.6]),
             (1951, 1980, 'equity', 2e6, ARRAY[1, 2.5, 4]),
             (1981, 2000, 'other', 500e3, ARRAY[1, 1, 12.5]))
         AS classes (first, last, class, size, weights),
     generate_series(first, last) AS n,
     LATERAL (SELECT round(size * (0.1 + 1.8 * pg_temp.draw('ead', n)), 2) AS ead,
                     weights[1 + floor(3 * pg_temp.draw('weight', n))] AS weight) AS drawn;

CREATE TABLE raw.liquidity_assets (
    asset_id text, hqla_level text, market_value numeric(18, 2), haircut_rate numeric(5, 4)
);
INSERT INTO raw.liquidity_assets
SELECT 'LIQ-' || to_char(n, 'FM000'), level, size * (0.05 + 1.9 * pg_temp.draw('value', n)), haircut
FROM (VALUES (1, 120, '1', 8e6, 0), (121, 170, '2A', 3e6, 0.15), (171, 200, '2B', 1e6, 0.5))
         AS levels (first, last, level, size, haircut),
     generate_series(first, last) AS n;

CREATE TABLE raw.liquidity_outflows (
    outflow_id text, category text, amount numeric(18, 2), outflow_rate numeric(5, 4)
);
INSERT INTO raw.liquidity_outflows
SELECT 'OUT-' || to_char(n, 'FM000'), category, size * 2 * pg_temp.draw('outflow', n), rate
FROM (VALUES (1, 60, 'retail_deposits', 35e6, 0.05),
             (61, 90, 'operational_deposits', 20e6, 0.25),
             (91, 120, 'wholesale_funding', 25e6, 0.4),
             (121, 135, 'secured_funding', 15e6, 0.15),
             (136, 150, 'committed_facilities', 30e6, 0.1))
         AS categories (first, last, category, size, rate),
     generate_series(first, last) AS n;
