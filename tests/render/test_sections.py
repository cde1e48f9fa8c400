"""The summary, the places, the line, the accuracy and the data; widths, themes and small markets."""

import csv
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from stages.commands.cli import main
from stages.render import payload
from tests.render import town as t
from tests.render.reader import amount
from tests.support import artifact, write_config

UNNAMED_CONTROLS = """all => all
  .filter((one) => !(one.ariaLabel || one.labels?.[0]?.textContent.trim() || one.matches("button") && one.textContent.trim()))
  .map((one) => one.outerHTML)"""


def run_market(folder, rows, **sections):
    file = folder / "homes.csv"
    pd.DataFrame(rows).to_csv(file, index=False)
    config = write_config(
        folder, market={"country": "DE"}, sources=[{"file": str(file)}], **sections
    )
    assert main(["run", str(config), "--quiet"]) == 0
    return folder / "artifacts/report/report.html"


def test_the_summary_has_one_typical_price_and_says_which_date_estimates_are_for(reader):
    summary = reader.text("#summary")
    assert summary.count("R$") == 1 and "for its own date" in summary
    assert re.search(r"dearest: Bairro [PQR].*Cheapest: Bairro [ABC]", summary)
    assert amount(reader.texts("#summary .big")[0]) == reader.count()


def test_places_are_ranked_from_dearest_to_cheapest_with_the_gap_stated(reader, town):
    places = artifact(town, "unscale/model.json")["pays"]["places"]["rows"]
    ranked = [place["name"] for place in sorted(places, key=lambda place: -place["premium"])]
    shown = reader.texts("#places tbody tr:visible td:first-child")
    assert shown == [*ranked[:7], f"{len(ranked) - 14} more in between", *ranked[-7:]]


def test_a_marked_mistake_is_explained_and_does_not_wreck_the_accuracy(reader, town):
    scores = artifact(town, "report/metrics.json")["accuracy"]
    assert scores["without_suspects"]["rows"] == scores["model"]["rows"] - 2
    assert scores["model"]["r2"] > 0.8 and "probable mistakes: 2" in reader.text("#bad-prices")


def test_the_data_section_counts_blanked_pins_and_adds_up(reader):
    assert "latitude" in reader.text("#blanked")
    read, set_aside, listings, *statuses, repeats, homes = map(
        int, re.findall(r"\d+", reader.text("#totals"))
    )
    assert read - set_aside == listings == sum(statuses) == repeats + homes


def test_notes_use_the_markets_marks(reader):
    reader.open_home(f"AP{t.MISTYPED_AREA}")
    for notes in (reader.text("dialog .notices"), reader.page.text_content("#data")):
        assert re.search(r"area is \d\.\d{3}", notes) and not re.search(r"\d,\d{3}\b", notes)


def test_the_equation_cost_and_chart_follow_the_sliders_and_the_fit_stays(reader, town):
    page, line = reader.page, artifact(town, "unscale/model.json")["line"]
    reader.wait_for_charts()

    def state():
        intercept, slope = map(
            amount, reader.text("#equation").removesuffix("m² of area.").split(" and ")
        )
        tried, fit = page.evaluate(
            "document.getElementById('line-chart').data.slice(0, 2).map(t => t.y)"
        )
        return intercept, slope, amount(reader.text("#cost").split()[0]), tried, fit

    intercept, slope, cost, tried, fit = state()
    assert cost == pytest.approx(line["cost"], rel=1e-3) and tried == fit
    page.fill("#slope", "40")
    page.fill("#intercept", "-10")
    moved = state()
    assert moved[0] < intercept and moved[1] > slope and moved[2] > cost
    assert moved[3] != fit and moved[4] == fit
    page.fill("#line-x", "80,5")
    assert amount(reader.text("#line-price")) == pytest.approx(moved[0] + 80.5 * moved[1], abs=0.5)
    page.click("#back-to-fit")
    assert state()[:3] == (intercept, slope, cost)


def test_the_descent_plays_the_steps_of_the_cost_history(reader, town):
    page, history = reader.page, artifact(town, "train/cost_history.csv")
    reader.wait_for_charts()
    page.click("#step")
    assert reader.text("#descent-step") == "The start"
    for step in range(3):
        page.click("#step")
        assert reader.text("#descent-step") == f"Step {step}"
        assert amount(reader.text("#cost").split()[0]) == pytest.approx(
            history["cost"][step], rel=1e-3
        )
    page.click("#play")
    expect(page.locator("#descent-step")).not_to_have_text(re.compile("^Step [23]$"))
    page.click("#back-to-fit")
    drawn = page.evaluate("document.getElementById('cost-start-chart').data[0]")
    assert (drawn["x"][0], drawn["y"][0]) == pytest.approx((0, history["cost"][0]))


def test_axes_have_units_and_controls_have_names(reader):
    reader.wait_for_charts()
    titles = reader.page.locator(".xtitle, .ytitle").all_text_contents()
    assert {"Price (R$)", "Estimate (R$)", "Area (m²)", "Slope (R$ per m²)"} <= set(titles)
    reader.open_home("AP300")
    assert (
        reader.page.eval_on_selector_all(
            "input, select, textarea, button:not([hidden])", UNNAMED_CONTROLS
        )
        == []
    )
    assert "R$" in reader.page.get_attribute("#slope", "aria-valuetext")


@pytest.mark.parametrize("width", [390, 768, 1280])
def test_rows_are_readable_and_the_sliders_are_beside_their_plot(reader, width):
    page = reader.page
    for row in range(4):
        page.locator("#table .star").nth(row).click()
    page.set_viewport_size({"width": width, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#table td.name").first.bounding_box()["width"] > 300
    for column in ("area", "bedrooms", "price", "estimate", "gap"):
        box = page.locator(f"#table td.{column}").first.bounding_box()
        assert box["x"] + box["width"] <= width
    plot, slider = (page.locator(name).bounding_box() for name in ("#line-chart", "#intercept"))
    assert slider["y"] + slider["height"] - plot["y"] < 600


def test_the_dark_theme_follows_the_system_but_paper_is_light(reader):
    def brightness(of):
        colour = reader.page.evaluate(f"getComputedStyle(document.body).{of}")
        return int(re.search(r"\d+", colour)[0])

    reader.page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 50 and brightness("color") > 200
    reader.page.emulate_media(media="print")
    assert brightness("color") < 50


def test_no_cell_is_a_formula_and_no_text_drives_the_terminal(town, capsys):
    for path in (town / "artifacts").rglob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert [cell for cell in cells if re.match(r"[=+@]|-\D", cell)] == []
    assert main(["inspect", str(town / "pipeline.yaml"), "--listing", "=262+1"]) == 0
    printed = capsys.readouterr().out
    assert "@SUM" in printed and not {"\x1b", "\u202e"} & set(printed)


def test_three_rows_make_a_report_without_empty_sections(tmp_path, new_reader):
    rows = [
        {"area": area, "price": 50_000 + 1000 * area, "gross_yield": "ask"}
        for area in (50, 75, 100)
    ]
    reader = new_reader().visit(run_market(tmp_path, rows))
    reader.wait_for_charts()
    assert reader.text("#equation") == "Start from 50.000 € and add 1.000 € for each m² of area."
    assert "rough guess" in reader.text("#summary")
    assert reader.page.locator("#map, #places, #changes, #table .gross_yield").count() == 0
    reader.page.click("#table a[data-home]")
    reader.page.click(".correction summary")
    reader.page.fill(".correction input", "55,5")

    # The line that "This is wrong" gives is one that the pipeline applies.
    (tmp_path / "corrections.csv").write_text(f"listing,field,value\n{reader.text('.code')}\n")
    run_market(tmp_path, rows, corrections="corrections.csv")
    assert list(artifact(tmp_path, "report/valuations.csv")["area"]) == [55.5, 75, 100]


def test_a_large_market_without_areas_shows_a_selection_and_no_line(
    tmp_path, new_reader, monkeypatch
):
    monkeypatch.setattr(payload, "ALL_SHOWN_UP_TO", 50)
    monkeypatch.setattr(payload, "SELECTION", 40)
    rows = [
        {name: t.listing(n, 0)[name] for name in ("id", "price", "neighborhood")} for n in range(80)
    ]
    reader = new_reader().visit(run_market(tmp_path, rows))
    assert "Of 80 listings, this table and the charts show 40" in reader.text("#listings")
    assert reader.page.locator("#line").count() == 0
    assert "homes.csv: no column" in reader.text("#summary") and str(tmp_path) not in reader.text(
        "main"
    )
    reader.page.click("#table tbody tr >> nth=14")
    assert len(reader.texts(".comparables tbody tr")) == 5
