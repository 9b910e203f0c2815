import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CASES = int(os.environ.get("RBFSTUDIO_FUZZ_CASES", "200"))


@pytest.mark.skipif(sys.platform != "linux", reason="The caps on memory and time are those of Linux.")
def test_every_damaged_file_gives_a_result_or_a_clear_error(tmp_path):
    driver = [sys.executable, Path(__file__).with_name("driver.py"), tmp_path, str(CASES)]
    done = subprocess.run(driver, capture_output=True, text=True)
    assert done.returncode == 0, f"The files are in {tmp_path}.\n{done.stdout}{done.stderr[-2000:]}"
    used, refused = map(int, re.fullmatch(r"(\d+) used, (\d+) refused, 0 faults\n", done.stdout).groups())
    assert used + refused == CASES
    assert min(used, refused) > CASES / 10
