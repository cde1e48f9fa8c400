"""An up-to-date run of the demo's seven stages, against bare Python, doit and DVC."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.timing import compare, show, time_python

COPY = "cp step{} step{}"
DODO = f"""
def task_chain():
    for n in range(7):
        command = "{COPY}".format(n, n + 1)
        files = dict(file_dep=[f"step{{n}}"], targets=[f"step{{n + 1}}"])
        yield dict(name=str(n), actions=[command], **files)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        config = shutil.copy(Path(__file__).parents[1] / "pipeline.yaml", folder)
        time_python("-m", "stages.run", config)
        time.sleep(2)  # until the new files are old enough to be trusted by their signatures
        ours = time_python("-m", "stages.run", config, repeats=30).wall
        bare = time_python("-c", "import yaml, hashlib, json", repeats=30).wall
        show("up-to-date run", f"{ours:.3f} s; {ours / bare:.2f}x bare Python's {bare:.3f} s")
        compare("up-to-date run", ours, "doit", _doit(folder / "doit"))
        compare("up-to-date run", ours, "DVC", _dvc(folder / "dvc"))


def _doit(folder: Path) -> float:
    folder.mkdir()
    (folder / "step0").write_text("listings")
    (folder / "dodo.py").write_text(DODO)
    return time_python("-m", "doit", repeats=30, cwd=folder).wall


def _dvc(folder: Path) -> float:
    os.environ["DVC_NO_ANALYTICS"] = "1"
    folder.mkdir()
    (folder / "step0").write_text("listings")
    stages = {
        f"s{n}": {"cmd": COPY.format(n, n + 1), "deps": [f"step{n}"], "outs": [f"step{n + 1}"]}
        for n in range(7)
    }
    (folder / "dvc.yaml").write_text(json.dumps({"stages": stages}))
    time_python("-m", "dvc", "init", "--no-scm", "-q", cwd=folder)
    time_python("-m", "dvc", "config", "core.check_update", "false", cwd=folder)
    return time_python("-m", "dvc", "repro", "-q", repeats=5, cwd=folder).wall


if __name__ == "__main__":
    main()
