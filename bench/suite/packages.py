"""Installs what a benchmark needs, saying what it installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"


def require(*names: str) -> None:
    missing = [name for name in names if not installed(name)]
    if missing:
        print("Installing Debian packages:", *missing, file=sys.stderr)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True)
        subprocess.run([*apt, "install", "-qy", "--no-install-recommends", *missing], check=True)


def conda(prefix: Path, *arguments: str) -> None:
    command = ["micromamba", "create", "-y", "-p", str(prefix), "--override-channels"]
    command += ["--channel", "conda-forge", *arguments]
    if shutil.which("micromamba") is None:
        sys.exit(f"micromamba is needed, to run: {' '.join(command)}")
    print("Running:", *command, file=sys.stderr)
    subprocess.run(command, check=True)
