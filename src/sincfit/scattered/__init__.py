"""Functions of two or three coordinates, fitted to scattered points."""
