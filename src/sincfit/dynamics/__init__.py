"""Finding the differential equations behind noisy records, and simulating them."""
