"""What the docs show must work."""

import re
import shlex

import pytest

from stages.spec.builtin import BUILT_IN
from stages.spec.config import load_config
from tests.support import REPO, artifact, fairask

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def write_modules(page, folder):
    for code in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)", code):
            (folder / name[1]).write_text(code, encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "yaml")], ids=lambda page: page.name
)
def test_every_configuration_is_valid(page, tmp_path):
    write_modules(page, tmp_path)
    for text in blocks(page, "yaml"):
        sources = "" if re.search(r"^sources:", text, re.M) else "sources: [{demo: ames}]\n"
        (tmp_path / "pipeline.yaml").write_text(sources + text, encoding="utf-8")
        assert load_config(tmp_path / "pipeline.yaml").stages


def test_the_commands_run_as_shown(tmp_path):
    [session] = blocks(REPO / "docs/configuration.md", "console")
    for line in session.splitlines():
        prompt, program, *args = shlex.split(line, comments=True)
        assert (prompt, program) == ("$", "fairask")
        assert fairask(*args, cwd=tmp_path).stdout or "--quiet" in args
    assert (tmp_path / "home.html").exists()


def test_the_example_stage_adds_a_feature(tmp_path):
    page = REPO / "docs/configuration.md"
    write_modules(page, tmp_path)
    (tmp_path / "pipeline.yaml").write_text(blocks(page, "yaml")[-1])
    fairask("run", "--until", "scale", cwd=tmp_path)
    assert any("km_to_campus" in name for name in artifact(tmp_path, "scale/features.parquet"))


def test_every_artifact_is_described_and_every_link_leads_somewhere():
    described = (REPO / "docs/artifacts.md").read_text(encoding="utf-8")
    assert [
        name
        for stage in BUILT_IN.values()
        for name in stage.outputs
        if f"`{name}`" not in described
    ] == []
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
