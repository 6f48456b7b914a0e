"""Noisy, uneven samples in; continuous functions out."""
