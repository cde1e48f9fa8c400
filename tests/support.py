"""Ways to drive the product as its users do."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

REPO = Path(__file__).parents[1]
SHARED = REPO.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared holds the real data")


def fairask(*args, status=0, **options):
    """Run a command in a process of its own, and check its exit status."""
    command = [sys.executable, "-m", "stages", *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write_config(folder, name="pipeline.yaml", **sections):
    path = folder / name
    path.write_text(json.dumps(sections, indent=1), encoding="utf-8")
    return path


def artifact(folder, name):
    path = folder / "artifacts" / name
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
