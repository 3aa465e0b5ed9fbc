"""Installs what a benchmark needs, saying what it installs."""

import shutil
import subprocess
import sys
from pathlib import Path


def require(*names: str) -> None:
    setup = Path(__file__).resolve().parents[2] / "test" / "setup"
    if subprocess.run([setup, *names], check=False).returncode:
        sys.exit(f"could not install {' '.join(names)}")


def conda(prefix: Path, *arguments: str) -> None:
    command = ["micromamba", "create", "-y", "-p", str(prefix), "--override-channels"]
    command += ["--channel", "conda-forge", *arguments]
    if shutil.which("micromamba") is None:
        sys.exit(f"micromamba is needed, to run: {' '.join(command)}")
    print("Running:", *command, file=sys.stderr)
    subprocess.run(command, check=True)
