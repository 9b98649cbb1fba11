BEGIN;
TRUNCATE gold.revenue;
INSERT INTO gold.revenue SELECT market, count(*), sum(amount) FROM silver.orders GROUP BY market;
COMMIT;
