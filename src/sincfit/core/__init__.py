"""The shared mathematics of band-limited functions. It reads no files and prints nothing."""
