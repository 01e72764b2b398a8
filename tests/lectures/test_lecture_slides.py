"""The shipped lectures' slides, as Chromium lays them out."""

import re

import pytest

pytestmark = pytest.mark.slow

# Each slide's heading, words, and the size in pixels of its figures' 14-point labels.
MEASURE = """() => Reveal.getSlides().map((slide) => {
  const {h, v} = Reveal.getIndices(slide);
  Reveal.slide(h, v);
  const shown = [...slide.querySelectorAll(".stage img")].filter((each) => each.offsetWidth);
  const scale = (image) => {
    const {width, height} = image.getBoundingClientRect();
    return Math.min(width / image.naturalWidth, height / image.naturalHeight);
  };
  return {
    title: slide.querySelector("h2").innerText,
    text: slide.querySelector(".content").innerText,
    table: !!slide.querySelector(".content table"),
    labels: shown.map((image) => (14 * 4 / 3) * scale(image)),
  };
})"""


@pytest.mark.parametrize("letter", "ABCD")
def test_slides_have_large_figures_few_words_and_the_errata_last(shipped, browser, letter):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto((shipped.root / f"build/site/{letter}/slides.html").as_uri())
    page.wait_for_selector(".slides[data-ready]", state="attached")
    slides = page.evaluate(MEASURE)
    page.close()

    is_erratum = [each["title"].startswith("Erratum") for each in slides]
    assert is_erratum == sorted(is_erratum)
    assert sum(bool(each["labels"]) for each in slides) > len(slides) * 2 / 3
    assert [each["title"] for each in slides[1:] if not each["labels"] and not each["table"]] == []
    small = {e["title"]: min(e["labels"]) for e in slides if min(e["labels"], default=99) < 16}
    assert small == {}
    words = {each["title"]: len(re.findall(r"[^\W\d]{2,}", each["text"])) for each in slides}
    assert {title: count for title, count in words.items() if count > 75} == {}
    settings = r"chalklab|dvc |\.yaml|model\.[a-z]|max_updates|\bl2\b"
    assert [each["title"] for each in slides if re.search(settings, each["text"])] == []
