"""Every comparison in turn, on one thread.

Usage: python run.py [NAME ...]

A name is that of a script here or in experiments/, or "papers" for all of the latter.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
# Their figures are among the benchmarks' in the docs.
ALSO = "sinc_theory", "surfaces_trials", "surfaces_table1 --photographs --noise 0.1"


def scripts_in(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.glob("*.py") if not path.samefile(__file__))
    return {path.stem: path for path in paths if "__main__" in path.read_text("utf-8")}


if __name__ == "__main__":
    benchmarks, experiments = scripts_in(HERE), scripts_in(HERE.with_name("experiments"))
    scripts, failed = benchmarks | experiments, []
    asked = [job for name in sys.argv[1:] for job in (experiments if name == "papers" else [name])]
    if unknown := [job for job in asked if job.split()[0] not in scripts]:
        sys.exit(f"no script {unknown[0]}; choose from papers, {', '.join(scripts)}")
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
    for job in asked or [*benchmarks, *ALSO]:
        print(f"\n== {job}", flush=True)
        name, *options = job.split()
        if subprocess.run([sys.executable, scripts[name], *options], env=one_thread).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
