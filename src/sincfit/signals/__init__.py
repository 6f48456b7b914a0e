"""Fitting a series by solving for a locally band-limited function."""
