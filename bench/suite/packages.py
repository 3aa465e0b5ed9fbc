"""Installs what a benchmark needs, saying what it installs."""

import os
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


def run_module(environment: Path, requirements: list[str], module: str, *arguments: str) -> None:
    """Replace this process by a module of the suite, with packages from PyPI at hand."""
    python, installed = environment / "bin" / "python", environment / "requirements.txt"
    if not installed.exists() or installed.read_text().split() != requirements:
        require("python3-venv")
        print(f"Installing into {environment}:", *requirements, file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text("\n".join(requirements))
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}
    os.execve(python, [str(python), "-m", f"{__package__}.{module}", *arguments], variables)
