"""`init` looks at the sources, and writes a configuration that runs."""

import pytest
import yaml

from stages.commands.cli import main
from tests.extract.sites import home
from tests.extract.test_doubts import TWO_AREAS
from tests.extract.test_template import HOMES
from tests.support import artifact

EXAMPLE = ("--example", f"price={HOMES[1].price}", "--example", f"area={HOMES[1].area} m2")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(folder):
    return yaml.safe_load((folder / "pipeline.yaml").read_bytes())


def write_table(folder, deals):
    lines = ["Código,Negócio,Preço,Área (m²)"]
    for h, deal in zip(map(home, range(len(deals))), deals, strict=True):
        lines.append(f"A{h.id},{deal},R$ {h.rent if deal == 'Aluguel' else h.de},{h.area}")
    (folder / "imóveis #1.csv").write_text("\n".join(lines), encoding="utf-8")
    return "imóveis #1.csv"


def test_without_sources_it_writes_the_demo(tmp_path):
    assert main(["init"]) == 0
    assert written(tmp_path)["sources"] == [{"demo": "ames"}]


def test_a_table_gives_its_market(tmp_path, capsys):
    assert main(["init", write_table(tmp_path, [""] * 8)]) == 0
    assert written(tmp_path)["market"] == {"country": "BR", "area_unit": "m2"}
    assert "'Preço'" in capsys.readouterr().out


def test_of_sales_and_rents_it_chooses_sales_and_says_so(tmp_path, capsys):
    assert main(["init", write_table(tmp_path, ["Venda"] * 3 + ["Aluguel"] * 20)]) == 0
    assert written(tmp_path)["market"]["deal"] == "sale"
    assert "Sales were chosen" in capsys.readouterr().out


def test_a_doubt_is_shown_with_its_remedy(broker, capsys):
    broker.routes["/kaufen"] = TWO_AREAS.encode()
    assert main(["init", broker.url, "--country", "DE"]) == 0
    assert f"fairask extract {broker.url} --example" in capsys.readouterr().out


def test_an_example_is_written_as_selectors_that_a_run_obeys(tmp_path):
    (tmp_path / "saved.html").write_text(TWO_AREAS, encoding="utf-8")
    assert main(["init", "saved.html", "--country", "DE", *EXAMPLE]) == 0
    assert written(tmp_path)["sources"][0]["selectors"].keys() == {"card", "price", "area"}
    assert main(["run", "--until", "clean"]) == 0
    assert list(artifact(tmp_path, "clean/listings.parquet")["area"]) == [h.area for h in HOMES]


def test_mistakes_are_named_and_nothing_is_written(tmp_path, capsys):
    table = write_table(tmp_path, [""] * 8)
    mistakes = {
        "No file matches": ["none.csv"],
        "exactly one source": [table, table, *EXAMPLE],
        "is for web pages": [table, *EXAMPLE],
        "write it like": [table, "--example", "349000"],
    }
    for words, arguments in mistakes.items():
        assert main(["init", *arguments]) == 2
        assert words in capsys.readouterr().err
    assert not (tmp_path / "pipeline.yaml").exists()


def test_it_never_overwrites(tmp_path, capsys):
    (tmp_path / "pipeline.yaml").write_text("mine")
    assert main(["init"]) == 2
    assert "exists" in capsys.readouterr().err
    assert (tmp_path / "pipeline.yaml").read_text() == "mine"
