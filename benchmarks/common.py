"""What the benchmarks share: outside data, and timing in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path


def data_file(name: str) -> Path | None:
    """A file of real measurements, or None with a message if it is not at hand."""
    path = Path(os.environ.get("SINCFIT_DATA", "no-data")) / name
    if not path.is_file():
        print(f"skipped: no {name} under SINCFIT_DATA (see docs/benchmarks.md)")
        return None
    return path


def run(*command: str | Path) -> tuple[float, float, str]:
    """Wall seconds, peak memory in MB, and the output of a command."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * bytes_a_unit / 1e6, output
