"""Jobs on three daemons under seeded faults, and then a check of every promise."""
