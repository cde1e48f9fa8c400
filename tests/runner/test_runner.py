"""The runner, driven through a chain of a user's own stages."""

import os
import subprocess
import sys
import time

import pytest

from tests.support import artifact, fairask, write_config

STAGES = """
import time
from pathlib import Path

import helper

HERE = Path(__file__).parent

def shout(text, ending="!"):
    if (HERE / "pause").exists():
        (HERE / "paused").touch()
        for _ in range(600):
            if not (HERE / "pause").exists():
                break
            time.sleep(0.05)
    if "fail" in text:
        raise ValueError("no good")
    return helper.louder(text) + ending

def count(text):
    return {"letters": len(text)}
"""


class Chain:
    def __init__(self, folder):
        self.folder = folder
        self.input = folder / "words.txt"
        self.output = folder / "artifacts/shout/loud.txt"
        self.input.write_text("hello")
        (folder / "mine.py").write_text(STAGES)
        (folder / "helper.py").write_text("def louder(text):\n    return text.upper()\n")
        self.configure()

    def configure(self, name="pipeline.yaml", **settings):
        shout = {"function": "mine:shout", "inputs": {"text": "words.txt"}, "outputs": ["loud.txt"]}
        count = {
            "function": "mine:count",
            "inputs": {"text": "shout/loud.txt"},
            "outputs": ["n.json"],
        }
        stages = [{"shout": shout | {"settings": settings}}, {"count": count}]
        self.config = write_config(self.folder, name, sources=[{"demo": "ames"}], stages=stages)

    def run(self, *options):
        """What each stage's line says."""
        lines = fairask("run", self.config, *options).stdout.splitlines()
        return dict(line.split(maxsplit=1) for line in lines)

    def start_and_pause(self):
        (self.folder / "pause").touch()
        command = [sys.executable, "-m", "stages.run", self.config, "--force", "shout"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for _ in range(1200):
            if (self.folder / "paused").exists():
                return process
            time.sleep(0.05)
        raise AssertionError("the stage never started")

    def resume(self, process):
        (self.folder / "pause").unlink()
        return process.communicate()[1].decode()


@pytest.fixture
def chain(tmp_path):
    chain = Chain(tmp_path)
    assert all("not run yet" in line for line in chain.run().values())
    return chain


UP_TO_DATE = {"shout": "up to date", "count": "up to date"}


def test_an_up_to_date_run_imports_neither_pandas_nor_requests(chain):
    done = fairask("run", chain.config, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in imported
    assert not imported & {"pandas", "numpy", "requests", "rich"}
    assert done.stdout.count("up to date") == 2


def test_an_input_with_the_same_size_and_mtime_is_noticed(chain):
    time.sleep(2.1)  # only then does the runner trust a file's signature
    assert chain.run() == UP_TO_DATE
    before = chain.input.stat()
    chain.input.write_text("jello")
    os.utime(chain.input, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "input changed: words.txt" in chain.run()["shout"]
    assert chain.output.read_text() == "JELLO!"


def test_touching_an_input_reruns_nothing(chain):
    chain.input.touch()
    assert chain.run() == UP_TO_DATE


def test_an_imported_helper_is_part_of_the_code(chain):
    (chain.folder / "helper.py").write_text("def louder(text):\n    return text.title()\n")
    assert "code changed: helper.py" in chain.run()["shout"]
    assert chain.output.read_text() == "Hello!"


def test_templates_and_word_lists_are_part_of_the_code(tmp_path):
    from stages.runner.code_files import code_files

    report, scale = (code_files([f"stages.{n}:{n}"], tmp_path) for n in ("report", "scale"))
    assert {"stages/render/templates/report.html", "stages/render/assets/map.js"} <= set(report)
    assert "stages/parse/words/de.toml" in code_files(["stages.clean:clean"], tmp_path)
    assert not any("render" in file or "sources" in file for file in scale)


def test_an_edited_output_is_made_again_and_does_not_flow_on(chain):
    chain.output.write_text("by hand")
    lines = chain.run()
    assert "output changed" in lines["shout"]
    assert lines["count"] == "up to date"
    assert chain.output.read_text() == "HELLO!"


def test_the_same_bytes_leave_later_stages_skipped(chain):
    chain.input.write_text("HELLO")
    lines = chain.run()
    assert "input changed" in lines["shout"]
    assert lines["count"] == "up to date"


def test_deleting_a_setting_brings_its_default_back(chain):
    chain.configure(ending="?")
    chain.run()
    assert chain.output.read_text() == "HELLO?"
    chain.configure()
    assert "settings changed: ending" in chain.run()["shout"]
    assert chain.output.read_text() == "HELLO!"


def test_a_failure_names_its_place_and_leaves_the_last_output(chain):
    chain.input.write_text("fail")
    error = fairask("run", chain.config, status=1).stderr
    assert "shout failed at mine.py, line 17: ValueError: no good" in error
    assert chain.output.read_text() == "HELLO!"


def test_a_killed_run_leaves_the_last_output_and_no_lock(chain):
    chain.input.write_text("again")
    process = chain.start_and_pause()
    process.kill()
    chain.resume(process)
    assert chain.output.read_text() == "HELLO!"
    assert "did not finish" in chain.run()["shout"]
    assert chain.output.read_text() == "AGAIN!"


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_ends_without_a_traceback(chain):
    process = chain.start_and_pause()
    process.send_signal(2)
    assert process.wait(30) == 130
    assert chain.resume(process).startswith("error: Interrupted")


def test_a_second_run_at_once_is_refused(chain):
    process = chain.start_and_pause()
    assert "Another run" in fairask("run", chain.config, status=75).stderr
    chain.resume(process)
    assert process.returncode == 0


def test_an_input_edited_during_the_stage_is_done_again(chain):
    process = chain.start_and_pause()
    chain.input.write_text("later")
    chain.resume(process)
    assert chain.output.read_text() == "HELLO!"
    chain.run()
    assert chain.output.read_text() == "LATER!"


@pytest.mark.parametrize("damage", [b"", b"{", b'{"stages": 3}', b"\xff\x00"])
def test_a_damaged_manifest_is_rebuilt(chain, damage):
    (chain.folder / "artifacts/manifest.json").write_bytes(damage)
    assert "not run yet" in chain.run()["shout"]
    assert chain.run() == UP_TO_DATE


def test_dry_run_until_force_and_quiet(chain):
    chain.input.write_text("other words")
    assert chain.run("--dry-run") == {
        "shout": "would run (input changed: words.txt)",
        "count": "would run if shout writes anything new",
    }
    assert chain.output.read_text() == "HELLO!"
    assert list(chain.run("--until", "shout")) == ["shout"]
    assert chain.run("--quiet") == {}
    assert "asked for" in chain.run("--force", "count")["count"]
    assert (
        "Did you mean 'count'?" in fairask("run", chain.config, "--force", "cuont", status=2).stderr
    )


def test_a_force_beyond_until_is_refused(chain):
    done = fairask("run", chain.config, "--force", "count", "--until", "shout", status=2)
    assert "comes after" in done.stderr


def test_a_misspelt_function_and_one_that_exits_are_errors(tmp_path):
    (tmp_path / "mine.py").write_text("def leave():\n    raise SystemExit(0)\n")
    for function, status, message in (
        ("mine:laeve", 2, "mean 'leave'?"),
        ("mine:leave", 1, "line 2"),
    ):
        stage = {"own": {"function": function, "outputs": ["a.txt"]}}
        config = write_config(tmp_path, sources=[{"demo": "ames"}], stages=[stage])
        assert message in fairask("run", config, status=status).stderr


def test_configurations_in_one_folder_share_nothing(chain):
    chain.configure("rent.yaml", ending="?")
    chain.run()
    assert (chain.folder / "artifacts-rent/shout/loud.txt").read_text() == "HELLO?"
    assert chain.output.read_text() == "HELLO!"


def test_a_moved_folder_is_still_up_to_date(chain, tmp_path_factory):
    moved = tmp_path_factory.mktemp("elsewhere") / "market"
    chain.folder.rename(moved)
    chain.config = moved / "pipeline.yaml"
    assert chain.run() == UP_TO_DATE


def test_the_module_beside_the_configuration_is_the_one_that_runs(chain, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "mine.py").write_text("raise SystemExit('the wrong file')")
    fairask("run", chain.config, "--force", "shout", cwd=elsewhere)
    (chain.folder / "mine.py").write_text("def shout(:\ndef count(): ...")
    assert "mine.py, line 1" in fairask("run", chain.config, status=1).stderr


def test_a_users_table_is_read_as_people_save_it(tmp_path):
    (tmp_path / "schools.csv").write_bytes(
        "zip;name;score\n02130;Grundschule Süd;7.5\n02131;Gymnasium Höhe;\n".encode("cp1252")
    )
    (tmp_path / "mine.py").write_text(
        "def first(table):\n    return {'row': table.iloc[0].tolist()}\n"
    )
    stage = {"function": "mine:first", "inputs": {"table": "schools.csv"}, "outputs": ["a.json"]}
    fairask("run", write_config(tmp_path, sources=[{"demo": "ames"}], stages=[{"first": stage}]))
    assert artifact(tmp_path, "first/a.json") == {"row": ["02130", "Grundschule Süd", 7.5]}


def test_a_glob_passes_over_artifacts(tmp_path):
    (tmp_path / "homes.csv").write_text("price,area\n300000,70\n410000,95\n")
    config = write_config(tmp_path, sources=[{"file": "**/*.csv"}], stages=["scrape", "clean"])
    fairask("run", config)
    assert fairask("run", config).stdout.count("up to date") == 2
