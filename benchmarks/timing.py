"""How the benchmarks measure time and memory."""

import re
import time
from pathlib import Path


def best_time(action, seconds):
    """The shortest of up to 20 runs that begin within `seconds`, and the last run's result."""
    times = []
    while sum(times) < seconds and len(times) < 20:
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def megabytes(field):
    """VmRSS is this process's memory, and VmHWM its peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def peak_rise(action):
    """In MB."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    action()
    return megabytes("VmHWM") - before
