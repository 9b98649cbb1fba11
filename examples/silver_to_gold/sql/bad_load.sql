-- An old export, loaded four times over, with one row that is wrong in every way.
UPDATE silver.orders SET loaded_at = now() - interval '30 hours';
INSERT INTO silver.orders SELECT orders.* FROM silver.orders, generate_series(1, 3);
INSERT INTO silver.orders VALUES (NULL, 999, 'es', 1, 'lost', 10, now() - interval '30 hours');
