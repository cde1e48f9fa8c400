import io

import pandas as pd
import pytest

from stages.commands.cli import main
from tests.broker import make_home
from tests.support import write_config


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspected")
    rows = [(h["ref"], "Casa", h["price"], h["area"], 2) for h in map(make_home, range(20))]
    rows += [("T1", "Terreno", "R$ 90.000", 360, None), ("X1", "Casa", "R$ 400.000", 90, -2)]
    table = pd.DataFrame(rows, columns=["Código", "Tipo", "Preço", "Área (m²)", "Banheiros"])
    table.to_csv(folder / "homes.csv", index=False)
    (folder / "fix.csv").write_text("listing,field,value\nX1,area,95\nR3,ignore,\nR4,same_as,R5")
    sections = {"sources": [{"file": "homes.csv"}], "corrections": "fix.csv"}
    path = write_config(folder, market={"country": "BR"}, **sections)
    assert main(["run", str(path), "--until", "unscale"]) == 0
    return str(path)


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ([], 0, ["clean 22 -> 20 rows up to date", "median price", "homes.csv 20 0"]),
        (["clean"], 0, ["bathrooms float64 95%", "1 not a home: land"]),
        (["remove_outliers"], 0, ["price per area has price"]),
        (["--listing", "T1"], 0, ["clean: set aside here. not a home: land"]),
        (["--listing", "R3"], 0, ["ignored by a correction", "correction: ignore"]),
        (["--listing", "X1"], 0, ["price R$ 400.000", "bathrooms was blanked: '-2", "estimate"]),
        (["--listing", "homes.csv:22"], 0, ["area was corrected from 90 to 95"]),
        (["--listing", "r5"], 0, ["the same home as homes.csv:5 R4"]),
        (["--listing", "nobody"], 2, ["No listing"]),
        (["claen"], 2, ["Did you mean 'clean'?"]),
    ],
)
def test_what_inspect_shows(config, capsys, arguments, status, expected):
    assert main(["inspect", config, *arguments]) == status
    printed = " ".join("".join(capsys.readouterr()).split())
    for text in expected:
        assert text in printed


def test_a_table_is_printed_as_csv(config, capsys):
    assert main(["inspect", config, "clean", "--csv"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["price"].iloc[-1] == 400_000
