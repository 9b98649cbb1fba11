CREATE SCHEMA mart;
CREATE TABLE mart.drivers (driver_id int PRIMARY KEY);
CREATE TABLE mart.rides (ride_id int PRIMARY KEY, driver_id int, day date, status text, fare numeric(8, 2));
CREATE TABLE mart.payments (ride_id int, day date, amount numeric(8, 2));

INSERT INTO mart.drivers SELECT generate_series(1, 100);
-- Each driver has 30 rides, and a cancelled one has no fare.
INSERT INTO mart.rides
SELECT n, 1 + n % 100, date '2027-01-01' + n % 3, CASE WHEN n % 7 = 0 THEN 'cancelled' ELSE 'completed' END,
       CASE WHEN n % 7 <> 0 THEN 10 + n % 11 END
FROM generate_series(1, 3000) AS n;
INSERT INTO mart.payments SELECT ride_id, day, fare FROM mart.rides WHERE status = 'completed';
