"""Curves and surfaces from points, as zero sets of band-limited functions."""
