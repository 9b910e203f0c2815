"""Run Python for Windows under Wine, with this project installed in it.

    python3 scripts/wine.py -m pytest tests/cli
    python3 scripts/wine.py -m rbfstudio train iris

It needs Wine, MinGW, the DejaVu fonts and micromamba. It fills build/windows at first, and when dependencies change.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "windows"
PYTHON = BUILD / "python"
PACKAGES = PYTHON / "Lib" / "site-packages"
PROGRAM_FOLDERS = ["", "Scripts", "Library/bin", "Library/mingw-w64/bin", "powershell"]
PYTHON_VERSION = "3.11"
COMPILER = "x86_64-w64-mingw32-gcc"
FONTS = Path("/usr/share/fonts/truetype/dejavu")

EXTRA_REQUIREMENTS = [
    "pip",
    "pytest-timeout",
    # Wine 8 cannot load the newest Qt.
    "PySide6-Essentials==6.9.3",
    # Others need these on Windows only, and pip judges that by the system that it runs on.
    "colorama",
    "tzdata",
]

PROCESS_PRNG = """
unsigned char SystemFunction036(void *buffer, unsigned long size);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) { return SystemFunction036(buffer, size); }
"""
"""Libraries that are written in Rust take random bytes from this function, which Wine 8 lacks."""


def main() -> None:
    if missing := [name for name in ("wine", COMPILER, "micromamba") if not shutil.which(name)]:
        sys.exit(f"Install {' and '.join(missing)} first. On Debian, `make windows` installs all but micromamba.")
    os.environ.update(
        WINEPREFIX=str(BUILD / "wine"),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES="ucrtbase=n,b",  # Microsoft's C library, which comes with Python, in place of Wine's.
        WINEPATH=";".join(to_windows_path(PYTHON / name) for name in PROGRAM_FOLDERS),
    )
    requirements, installed = list_requirements(), BUILD / "requirements.txt"
    if not installed.exists() or installed.read_text(encoding="utf-8").splitlines() != requirements:
        shutil.rmtree(PYTHON, ignore_errors=True)
        install_python()
        install_packages(requirements)
        installed.write_text("\n".join(requirements), encoding="utf-8")
    sys.exit(run_python(*sys.argv[1:]))


def list_requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *project["optional-dependencies"]["dev"], *EXTRA_REQUIREMENTS]


def install_python() -> None:
    """Install Python, PowerShell and a C compiler for Windows, and make a Windows 10 for them to run in."""
    options = ["--quiet", "--yes", "--platform", "win-64", "--channel", "conda-forge"]
    run("micromamba", "create", *options, "--prefix", PYTHON, f"python={PYTHON_VERSION}", "powershell", "m2w64-gcc")
    shutil.rmtree(PYTHON / "lib")  # micromamba puts pip there, as for Linux, and Wine would confuse it with Lib.
    run(COMPILER, "-shared", "-x", "c", "-", "-o", PYTHON / "bcryptprimitives.dll", "-ladvapi32", stdin=PROCESS_PRNG)
    # The override keeps Wine from offering to download .NET and a browser.
    run("env", "WINEDLLOVERRIDES=mscoree=;mshtml=", "wine", "winecfg", "-v", "win10")
    # Wine leaves this folder empty, and Qt's offscreen platform looks for fonts nowhere else.
    shutil.copytree(FONTS, BUILD / "wine" / "drive_c" / "windows" / "Fonts", dirs_exist_ok=True)


def install_packages(requirements: list[str]) -> None:
    """Install the Windows wheels of the requirements, and then the project, in editable mode."""
    options = ["--quiet", "--no-compile", "--no-warn-conflicts"]
    wheels = ["--platform", "win_amd64", "--python-version", PYTHON_VERSION, "--only-binary", ":all:"]
    run(sys.executable, "-m", "pip", "install", *options, "--target", PACKAGES, *wheels, *requirements)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    if run_python("-m", "pip", "install", "--quiet", *offline, "--editable", to_windows_path(ROOT)):
        sys.exit("The project could not be installed under Wine.")


def run_python(*arguments: str) -> int:
    """Run Python for Windows, and return its exit code. Under Wine 8 it can write to a pipe, but not to a file."""
    command = ["wine", str(PYTHON / "python.exe"), *arguments]
    return subprocess.call(["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "bash", *command])


def to_windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def run(*command: str | Path, stdin: str = "") -> None:
    subprocess.run(command, input=stdin, text=True, check=True)


if __name__ == "__main__":
    main()
