"""The map: what it shows and counts, and how it moves."""

import re

import pytest
from playwright.sync_api import expect

from tests.render import town as t


def centre_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def in_view(reader):
    return int(reader.text("#map-note").split()[0])


@pytest.fixture
def page(reader):
    reader.page.click("nav >> text=Map")
    unplaced = len(t.WITHOUT_PIN) + len(t.WRONG_PIN)
    whole_map = f"{reader.count() - unplaced:.0f} homes in view"
    expect(reader.page.locator("#map-note")).to_contain_text(whole_map)
    return reader.page


def test_all_the_homes_on_one_spot_can_be_opened(reader, page):
    page.mouse.click(*centre_of(page.locator(".shared:has-text('6')")))
    assert len(reader.texts("#map-picked li")) == len(t.IN_ONE_TOWER)
    page.click("#map-picked a >> nth=5")
    assert int(re.search(r"AP(\d+)", reader.text(".reference"))[1]) in t.IN_ONE_TOWER


def test_homes_without_a_position_are_counted(reader, page):
    unplaced = len(t.WITHOUT_PIN) + len(t.WRONG_PIN)
    assert f"{unplaced} with no position" in reader.text("#map-note")
    assert in_view(reader) + unplaced == reader.count()


def test_the_map_follows_the_filters_and_a_suspect_home_has_its_own_colour(reader, page):
    reader.search(f"AP{t.MISPRICED}")
    expect(page.locator("#map-note")).to_have_text("1 home in view")
    assert reader.texts("#map .key:visible") == ["Probably a mistake"]
    page.click("#map-surface")
    assert f"AP{t.MISPRICED}" in reader.text(".reference")


def test_the_map_pans_zooms_and_steps_back(reader, page):
    tower, whole = page.locator(".shared:has-text('6')"), in_view(reader)
    x, y = centre_of(tower)
    page.mouse.move(x + 200, y)
    page.mouse.down()
    page.mouse.move(x + 260, y - 40, steps=3)
    page.mouse.up()
    assert centre_of(tower) == pytest.approx((x + 60, y - 40), abs=1)

    page.click("#zoom-in")
    zoomed = in_view(reader)
    assert zoomed < whole and "outside it" in reader.text("#map-note")
    page.click("#map-list")
    assert reader.count() == pytest.approx(zoomed, abs=1)
    for _ in range(3):
        page.go_back()
    expect(page.locator("#map-note")).to_contain_text(f"{whole} homes in view")

    page.locator("#map-surface").press("+")
    assert in_view(reader) < whole
    page.click("#map-reset")
    assert in_view(reader) == whole


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(reader, page):
    page.hover("#map-surface")
    scrolled = page.evaluate("scrollY")
    page.mouse.wheel(0, 60)
    page.wait_for_function("before => scrollY > before", arg=scrolled)
    assert "view=" not in page.url
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.keyboard.up("Control")
    expect(page).to_have_url(re.compile("view="))


def test_one_finger_scrolls_the_page_and_two_zoom_the_map(new_reader, town):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    reader = new_reader(**phone).visit(town / "artifacts/report/report.html")
    page = reader.page
    page.locator("#map-surface").scroll_into_view_if_needed()
    screen = page.context.new_cdp_session(page)

    def swipe(*fingers):
        x, y = centre_of(page.locator("#map-surface"))
        for step in range(1, 6):
            points = [{"x": x + step * dx, "y": y + step * dy} for dx, dy in fingers]
            kind = "touchStart" if step == 1 else "touchMove"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    whole, scrolled = in_view(reader), page.evaluate("scrollY")
    swipe((-20, 0), (20, 0))
    expect(page).to_have_url(re.compile("view="))
    assert in_view(reader) < whole / 4 and page.evaluate("scrollY") == scrolled
    address = page.url
    swipe((0, -25))
    page.wait_for_function("before => scrollY > before", arg=scrolled)
    assert page.url == address
