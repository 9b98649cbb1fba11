-- One more exposure arrives. Its risk weight of 150% should read 1.500, but the point was lost.
INSERT INTO raw.rwa_exposures (exposure_id, exposure_class, ead, risk_weight_pct, rwa)
VALUES ('EXP-02001', 'corporates', '90000000.00', '1500.0000', '135000000000.00');
