"""The gain from a second worker: the wall time of `sincfit fit` on many files.

Usage: python workers.py    (on at least two idle cores)
"""

import tempfile
from pathlib import Path

from command import SINCFIT, write_table
from common import run
from joblib import cpu_count

BATCHES = (8, 1000), (20, 50_000)  # Files, and rows in each.

if __name__ == "__main__":
    print(f"{cpu_count()} cores")
    for count, rows in BATCHES:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{i}.csv") for i in range(count)]
            write_table(files[0], rows)
            for file in files[1:]:
                file.hardlink_to(files[0])
            run(SINCFIT, "fit", files[0])  # Fills the caches of compiled code.
            one, two = (
                run(SINCFIT, "fit", *files, "-o", f"{folder}/jobs{jobs}/", "--jobs", jobs)[0]
                for jobs in "12"
            )
            times = f"{one:.1f} s alone, {two:.1f} s on two workers, gain {one / two:.2f}"
            print(f"{count} files of {rows:,} rows: {times}")
