-- Each day's payments are within 0.5% of its fares.
WITH fares AS (SELECT day, sum(fare) AS due FROM mart.rides WHERE status = 'completed' GROUP BY day),
     payments AS (SELECT day, sum(amount) AS paid FROM mart.payments GROUP BY day)
SELECT day, due, paid
FROM fares FULL JOIN payments USING (day)
WHERE abs(coalesce(paid, 0) - coalesce(due, 0)) > 0.005 * coalesce(due, 0);
