"""From the command to a visible window, and its memory once the sample is trained. Needs Linux, X11 and xdotool.

python benchmarks/startup.py
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def start():
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        window = subprocess.Popen([sys.executable, "-m", "rbfstudio"], env=os.environ | {"XDG_STATE_HOME": home})
        search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(window.pid), "--name", "RBF Studio"]
        while subprocess.run(search, capture_output=True).returncode and window.poll() is None:
            time.sleep(0.02)
        visible = time.perf_counter() - began
        time.sleep(3)
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{window.pid}/status").read_text())[1]) / 1024
        window.kill()
        window.wait()
    return visible, peak


if __name__ == "__main__":
    visible, peak = zip(*[start() for _ in range(6)][1:], strict=True)
    print(f"visible after {median(visible):.2f} s (slowest {max(visible):.2f} s); peak memory {max(peak):.0f} MiB")
