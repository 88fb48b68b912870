"""Uses the HTML report in a browser, as its reader does."""

import json

import pytest
from runs import HOSTILE, write_70b
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

# Paints the middle of a picture on a canvas, and gives the brightness of its corner and whether it has several colours.
PICTURE = """
const [picture, done] = arguments, image = new Image();
image.onload = () => {
  const context = new OffscreenCanvas(300, 200).getContext("2d");
  context.drawImage(image, 0, 0, 300, 200);
  const pixels = context.getImageData(0, 0, 300, 200).data;
  done([pixels[4 * 301 + 1], new Set(new Uint32Array(pixels.buffer)).size]);
};
image.src = picture.src ?? "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(picture));
"""


def one(parent, selector):
    return parent.find_element(By.CSS_SELECTOR, selector)


def shown(page, selector):
    script = "return Array.from(document.querySelectorAll(arguments[0])).filter(each => each.checkVisibility())"
    return page.execute_script(script, selector)


def texts(page, selector):
    return [element.text for element in shown(page, selector)]


def point_at(page, element):
    """Gives the tooltip, which is empty if there is none."""
    page.execute_async_script(
        "arguments[0].scrollIntoView({block: 'center'}); requestAnimationFrame(arguments[1])", element
    )
    ActionChains(page, duration=0).move_to_element(element).perform()
    return one(page, "#tooltip").text


def label(page, section, text):
    return next(each for each in shown(page, f"#{section} svg text") if each.text == text)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_tooltip_tells_of_the_shard_under_the_pointer(visit, small_report, theme):
    page = visit(small_report, theme)
    for device in range(4):
        tooltip = point_at(page, label(page, "layout-0", str(device)))
        assert f"{device * 8192}:{(device + 1) * 8192}" in tooltip
        assert "512 MiB" in tooltip
    assert point_at(page, one(page, "#layout-0 table")) == ""


def test_tooltips_keep_their_places_in_a_narrow_window(visit, small_report):
    page = visit(small_report)
    page.set_window_size(520, 800)
    try:
        assert "24576:32768" in point_at(page, label(page, "layout-0", "3"))
        assert page.execute_script("return document.body.scrollWidth <= innerWidth")
    finally:
        page.set_window_size(1100, 1000)


def test_the_filter_keeps_the_rows_that_have_every_word(visit, small_report):
    page = visit(small_report)
    field = one(page, "#arrays input")

    def after_typing(words):
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.BACKSPACE, words)
        return texts(page, "#arrays td:first-child"), one(page, "#arrays output").text

    assert after_typing("LAYER_1") == (["layer_1/kernel", "layer_1/bias"], "2 of 4 rows")
    assert after_typing("kernel bfloat16") == (["layer_1/kernel"], "1 of 4 rows")
    assert after_typing(".*") == ([], "0 of 4 rows")
    assert after_typing("") == (["layer_0/kernel", "layer_1/kernel", "layer_1/bias", HOSTILE], "4 rows")


def test_the_peak_opens_level_by_level(visit, step_report):
    page = visit(step_report)
    assert not any("loss" in bar for bar in texts(page, ".flame .bar"))
    branch = one(page, ".flame > details")
    while parts := branch.find_elements(By.CSS_SELECTOR, ":scope > details"):
        branch = parts[0]
        inner = one(branch, ":scope > :not(summary)")
        if not inner.is_displayed():
            point_at(page, branch)
            one(branch, "summary").click()
        assert inner.is_displayed()
    # The largest part is two buffers of 8 x 4,096 x 128,256 floats.
    assert "loss" in one(branch, "summary").text
    assert f"{2 * 8 * 4096 * 128256 * 4:,}" in one(inner, ".bar").get_attribute("title")

    point_at(page, one(page, ".flame summary"))
    one(page, ".flame summary").click()
    assert len(shown(page, ".flame .bar")) == 1


def test_the_summary_gives_the_steps_peak_and_no_headroom_that_overlooks_it(visit, step_report):
    summary = one(visit(step_report), "#summary").text
    assert "Peak jit_train_step: " in summary
    assert "headroom" not in summary


@pytest.mark.parametrize(
    ("report", "finding", "title"),
    [("small_report", "onerror", HOSTILE), ("step_report", "over the limit", "jit_train_step peaks")],
)
def test_a_finding_leads_to_its_figure(visit, request, report, finding, title):
    page = visit(request.getfixturevalue(report))
    row = next(row for row in shown(page, "#findings tr") if finding in row.text)
    row.find_element(By.LINK_TEXT, "show").click()
    figure = one(page, ":target figure")
    assert title in figure.get_attribute("aria-label")
    assert page.execute_script(
        "const box = arguments[0].getBoundingClientRect();"
        "return box.top >= document.querySelector('nav').getBoundingClientRect().bottom && box.bottom <= innerHeight",
        figure,
    )


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_and_every_figure_follow_the_theme(visit, step_report, theme):
    page = visit(step_report, theme)
    green = int(one(page, "body").value_of_css_property("background-color").split(",")[1])
    assert (green > 128) == (theme == "light")
    pictures = shown(page, "figure svg, figure img")
    assert len(pictures) == len(shown(page, "figure")) > 10
    for picture in pictures:
        corner, colours = page.execute_async_script(PICTURE, picture)
        assert corner == green
        assert colours > 20


def test_names_stay_text(visit, small_report):
    page = visit(small_report)
    assert "<b>axis" in point_at(page, label(page, "layout-0", "0")) + one(page, "#summary").text
    assert page.title == one(page, "h1").text == HOSTILE
    assert HOSTILE in one(page, "#findings").text
    assert label(page, "layout-1", HOSTILE)
    assert page.find_elements(By.CSS_SELECTOR, "[onerror], section b, #tooltip *") == []


def test_it_asks_for_nothing_but_itself(visit, step_report):
    page = visit(step_report)
    events = [json.loads(entry["message"])["message"] for entry in page.get_log("performance")]
    asked = {each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"}
    assert {url for url in asked if not url.startswith("data:")} == {step_report.as_uri()}
    assert all(link.get_dom_attribute("href").startswith("#") for link in shown(page, "a"))


def test_a_70b_model_on_1024_devices_takes_less_than_5_mb(visit, report_of, tmp_path):
    write_70b(tmp_path / "70b.h5")
    report = report_of(tmp_path / "70b.h5")
    assert report.stat().st_size < 5_000_000
    page = visit(report)
    assert one(page, "#arrays output").text == "2,892 rows"
    assert "evice" in point_at(page, one(page, "#layout-0 figure"))
