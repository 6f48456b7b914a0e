"""Running a command on many files, in this process, in several, or on a Dask cluster."""
