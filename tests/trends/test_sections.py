"""The report's sections on trends, yields and the track record, in a browser."""

from tests.render.conftest import browser, new_reader  # noqa: F401
from tests.support import artifact


def test_the_sections_show_the_files_figures_and_fit_a_phone(city, new_reader):  # noqa: F811
    reader = new_reader(viewport={"width": 390, "height": 800})
    page = reader.visit(city / "artifacts/report/report.html").page
    page.wait_for_selector("#survival-chart[data-drawn]")
    assert page.locator("#trends .chart[data-drawn]").count() == 5
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    index = artifact(city, "report/market.csv")["index"].dropna()
    assert page.eval_on_selector("#index-chart", "chart => chart.data[1].y") == index.tolist()
    assert reader.texts("#yields tbody td:first-child") == ["Mills", "Old Town", "Harbour"]
    assert "within" in reader.texts("#track_record .tag")

    best = artifact(city, "report/valuations.csv").nsmallest(1, "yield_rank").iloc[0]
    page.click("#yields .ranking [data-home] >> nth=0")
    assert best["address"] in reader.text("#panel")
    assert f"{best['gross_yield']:.1%} gross" in reader.text("#panel")
