"""Every benchmark in turn, on one thread. Usage: python run.py [NAME ...]"""

import os
import subprocess
import sys
from pathlib import Path

NAMES = (
    "derivatives",
    "held_out",
    "pezzack",
    "command",
    "long_records",
    "equations",
    "hard_systems",
    "attractors",
    "activation",
    "networks",
    "sound",
    "surfaces",
    "images",
    "scattered",
    "radiance",
    "workers",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n== {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
        subprocess.run([sys.executable, script], env=one_thread, check=True)
