"""The book of the embedded data, opened from disk in Chromium."""

import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.slow

ITEMS = {"A": 8, "B": 6, "C": 5, "D": 10}


@pytest.fixture(scope="module")
def project(shipped):
    return shipped


@pytest.fixture(scope="module")
def opened(browser, project, tmp_path_factory):
    """The page alone in a folder, with all that it complained of or asked for."""
    alone = Path(shutil.copy(project.root / "reports/index.html", tmp_path_factory.mktemp("book")))
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda asked: asked.url == alone.as_uri() or trouble.append(asked.url))
    page.goto(alone.as_uri())
    return page, trouble


@pytest.fixture
def page(opened):
    page, trouble = opened
    yield page
    assert trouble == []


def shown(switcher):
    return tuple(switcher.locator("img:visible").evaluate_all("all => all.map(x => x.src)"))


def test_the_embedded_data_gives_what_it_can(project, page):
    statuses = Counter(claim["status"] for claim in project.json("reports/claims.json"))
    assert statuses == {"reproduced": 9, "consistent": 9, "not checked": 20}
    opening = page.locator("#opening").inner_text()
    assert all(text in opening for text in ("9 of 38", "stand-ins", "chalklab fetch"))
    assert page.locator("#claims tbody tr").count() == 38
    assert (project.root / "reports/index.html").stat().st_size < 10_000_000


def test_every_item_and_erratum_is_there(page):
    labels = " ".join(page.locator(".chapter[id^=lecture] h3 .label").all_inner_texts())
    wanted = {f"{letter}{n + 1}" for letter, count in ITEMS.items() for n in range(count)}
    assert sorted(labels.split()) == sorted(wanted)
    numbers = page.locator(".chapter[id^=lecture] :is(h3, h4) .label").all_inner_texts()
    assert len(numbers) == len(set(numbers))
    for erratum in range(1, 11):
        sides = page.locator(f"[id$=-erratum-{erratum}] .side-title").all_inner_texts()
        assert set(sides) == {"As lectured", "Corrected"}, erratum
    assert "Left out with" not in page.content()
    assert page.locator("#experiments").count() == 0


def test_every_figure_of_a_stand_in_says_so(project):
    runs = project.json("reports/metrics.json")
    for chapter in ITEMS:
        for item in project.json(f"build/results/{chapter}/findings.json").values():
            for name, figure in item["figures"].items():
                picture = (project.root / f"reports/figures/{chapter}/{name}.svg").read_text(
                    "utf-8"
                )
                stand_in = any(runs[run]["data"] == "stand-in" for run in figure["runs"])
                assert ("Stand-in data" in picture) == stand_in, name


def test_the_index_of_figures_names_every_source(project):
    index = (Path(__file__).parents[2] / "docs/lectures.md").read_text("utf-8")
    sources = {
        figure["file"]
        for chapter in ITEMS
        for item in project.json(f"build/results/{chapter}/findings.json").values()
        for figure in item["figures"].values()
    }
    assert set(re.findall(r"\.\./(lectures/\S+\.py)", index)) == sources


def test_every_picture_loads_and_has_words_and_a_recipe(page):
    pictures = page.locator("img").evaluate_all("all => all.map(x => [x.alt, x.naturalWidth])")
    assert len(pictures) > 100
    assert all(len(alt) > 20 and width > 0 for alt, width in pictures)
    for part in ("figcaption", ".provenance", "a[download]"):
        assert page.locator(f"figure:has(img):not(:has({part}))").count() == 0


def test_links_lead_somewhere_and_no_id_repeats(page):
    ids = page.locator("[id]").evaluate_all("all => all.map(x => x.id)")
    assert len(ids) == len(set(ids))
    links = page.locator("a:not([download])").evaluate_all("all => all.map(x => x.hash.slice(1))")
    assert set(links) <= set(ids)


def test_every_formula_is_drawn(page):
    widths = page.locator("p > svg.formula:visible").evaluate_all(
        "x => x.map(y => y.getBBox().width)"
    )
    assert len(widths) > 20
    assert min(widths) > 0


def test_each_control_shows_another_picture_at_each_key_press(page):
    switchers = page.locator(".switcher").all()
    titles = " ".join(page.locator(".control > :first-child").all_inner_texts()).lower()
    for wanted in ("k", "outlier", "distance", "update", "degree", "bandwidth"):
        assert re.search(rf"\b{wanted}", titles)
    for switcher in switchers:
        for control in switcher.locator(".control").all():
            steps = control.evaluate("x => JSON.parse(x.dataset.options).length")
            handle = control.locator("input").first
            handle.press("Home" if handle.get_attribute("type") == "range" else "Space")
            seen = [shown(switcher)]
            for _ in range(steps - 1):
                page.keyboard.press("ArrowRight")
                seen.append(shown(switcher))
            assert all(seen)
            assert len(set(seen)) == steps, switcher.get_attribute("id")


def test_the_word_box_shows_the_pipelines_probabilities(project, page):
    claims = {claim["id"]: claim["computed"] for claim in project.json("reports/claims.json")}
    box = page.locator(".word-box")
    for word in ("gun", "god"):
        box.locator("input").fill(word.upper())
        group, chance = max(claims[f"newsgroups.{word}_table"].items(), key=lambda pair: pair[1])
        first = box.locator("tr.marked").first.inner_text()
        assert group in first
        assert float(first.split()[-1][:-1]) == pytest.approx(100 * chance, abs=0.0501)
    box.locator("input").fill("<img src=x>")
    assert box.locator("tr.marked, img").count() == 0


def test_a_download_is_a_whole_svg(page):
    with page.expect_download() as started:
        page.locator("a[download]:visible").first.click()
    assert started.value.suggested_filename.endswith(".svg")
    assert ElementTree.parse(started.value.path()).getroot().tag.endswith("svg")


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 1920), ("print", 700)])
def test_nothing_runs_off_the_side(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    page.emulate_media(media="screen")
    assert overflow <= 0


def test_on_a_phone_the_contents_stay_in_reach_and_no_figure_shrinks_by_half(page):
    page.set_viewport_size({"width": 360, "height": 800})
    page.locator("#D-bandwidths").scroll_into_view_if_needed()
    assert page.locator("#contents summary").bounding_box()["y"] == 0
    page.locator("#contents summary").click()
    page.locator("#contents").get_by_text("Look at the data first").click()
    assert 0 < page.locator("#B-pair_plots h3").bounding_box()["y"] < 100
    page.wait_for_timeout(100)  # for the narrow pictures to load
    scales = page.locator("img:visible").evaluate_all(
        "all => all.map(x => x.width / x.naturalWidth)"
    )
    assert min(scales) > 0.55


def test_the_lectures_slides_fit_in_large_type(browser, project):
    deck = browser.new_context(offline=True).new_page()
    deck.goto((project.root / "reports/slides.html").as_uri())
    deck.wait_for_selector(".slides[data-ready]")
    found = deck.locator(".content").evaluate_all(
        """all => all.map((content) => {
          const { h, v } = Reveal.getIndices(content.parentNode);
          Reveal.slide(h, v);
          return [overflows(content), ...[...content.children].map(x => x.style.zoom || 1)];
        })"""
    )
    assert len(found) > 90
    assert not any(overflows for overflows, *_ in found)
    assert min(float(zoom) for _, *zooms in found for zoom in zooms) >= 0.8
