"""The build back end of PEP 517, for pip install from source. It needs Go, and no Python package."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path


def _version() -> str:
    """The latest tag, or else 0."""
    if shutil.which("git") is None:
        return "v0"
    tag = subprocess.run(
        ["git", "describe", "--tags", "--abbrev=0", "--match", "v[0-9]*"], capture_output=True, text=True, check=False
    )
    return tag.stdout.strip() or "v0"


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    if shutil.which("go") is None:
        raise SystemExit("Building Warpbook needs Go (https://go.dev/dl). A released wheel needs none.")
    with tempfile.TemporaryDirectory() as built:
        subprocess.run(["go", "run", "./cmd/release", "-dir", built, "-only", "here", _version()], check=True)
        (wheel,) = Path(built).glob("*.whl")
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name
