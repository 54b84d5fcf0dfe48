"""What cltop keeps: saved runs, and the reference devices."""
