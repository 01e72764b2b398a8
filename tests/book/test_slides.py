"""The slides and the handout of a lecture that was written with no thought for either."""

import re
import shutil
import subprocess

import pytest
from markupsafe import Markup

from chalklab.book.typesetting import blocks
from chalklab.book.typesetting.chapter import Chapter, Section
from chalklab.book.typesetting.markdown import highlighted
from chalklab.book.typesetting.pages import Book
from chalklab.figures.chart import Axis, Chart, Figure, Line
from chalklab.figures.drawing import draw
from chalklab.report.markdown import Markdown

pytestmark = pytest.mark.slow

# Every piece of text or picture that lies outside its slide, found without the page's own test.
OUTSIDE = """() => [...document.querySelectorAll(".slide")].flatMap((slide, at) => {
  show(at);
  const content = slide.querySelector(".content");
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  const parts = [...content.querySelectorAll("img")];
  while (walker.nextNode()) {
    const range = new Range();
    range.selectNode(walker.currentNode);
    if (walker.currentNode.data.trim()) parts.push(range);
  }
  const box = content.getBoundingClientRect();
  return parts.flatMap((part) => {
    const { left, right, top, bottom, width } = part.getBoundingClientRect();
    const beyond = Math.max(box.left - left, right - box.right, box.top - top, bottom - box.bottom);
    return width && beyond > 6 ? [[at, String(part).slice(0, 40)]] : [];
  });
})"""


def words(kind, count, joint=" "):
    return Markup(joint.join(f"{kind}{n}x" for n in range(count)))


def table(kind, rows, columns):
    cells = [[Markup(f"{kind}{r * columns + c}x") for c in range(columns)] for r in range(rows)]
    return blocks.TableBlock(
        [Markup(f"head {c}") for c in range(columns)], cells, Markup("Caption")
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lecture")
    (folder / "a.svg").write_bytes(draw(Figure("T", "", [Chart(Axis(), Axis(), [Line([0], [0])])])))

    def picture(name):
        return blocks.Picture(name, folder / "a.svg", name)

    def figure(kind, count):
        return blocks.FigureBlock(picture(kind), words(kind, count))

    notes = [words("note", 60), Markup("Second."), Markup("Third.")]
    frames = [blocks.Frame(str(k), [picture(f"k{k}")], notes[k], printed=k != 1) for k in range(3)]
    sides = [blocks.Side([table(k, 15, 2), figure(k + "f", 5)], k == "r") for k in "lr"]
    content = {
        "control": [blocks.Control("k", "k", True, frames, 1, Markup("Frames."))],
        "prose": [blocks.Prose(Markup("<p>%s</p>") % words("word", 700))],
        "list": [blocks.Prose(Markup(f"<ol><li>{words('item', 40, '</li><li>')}</li></ol>"))],
        "table": [table("cell", 45, 22)],
        "code": [highlighted(str(words("line", 70, "\n")), "py")],
        "formula": [blocks.Equation([Markdown().inline(f"${'+'.join(['x^2'] * 40)}$")])],
        "caption": [figure("caption", 300)],
        "row": [blocks.Row([figure(f"row{k}", 30) for k in "abcde"])],
        "sides": [blocks.Row(sides)],
        "widget": [blocks.Widget(Markup("<div style='height: 2000px'>Tall</div><input> End"))],
        "fold": [blocks.FoldBlock([table("folded", 3, 2)], Markup("More"))],
    }
    sections = [Section("top", 1, "", title=words("title", 60))]
    for name, each in content.items():
        page, slides = blocks.to_html(each), blocks.to_html(each, slide=True)
        sections.append(Section(name, 2, "1", title=name, page=page, slides=slides))
    book = Book("A <course>", [Chapter("mine", sections, "", [])], [], {}, {}, {}, folder)
    (folder / "slides.html").write_text(book.slides_html(), "utf-8")
    (folder / "index.html").write_text(book.html(), "utf-8")
    return folder


@pytest.fixture(scope="module")
def deck(browser, folder):
    page = browser.new_context(offline=True, viewport={"width": 1024, "height": 768}).new_page()
    page.goto((folder / "slides.html").as_uri())
    page.wait_for_selector("#deck[data-ready]")
    return page


def go(deck, section):
    deck.evaluate("id => { location.hash = id; followAddress(); }", section)


def test_a_slide_is_16_by_9_in_any_window(deck):
    box = deck.locator(".slide.current").bounding_box()
    assert (box["width"], box["height"]) == pytest.approx((1024, 576))


def test_nothing_overflows(deck):
    assert deck.evaluate(OUTSIDE) == []


@pytest.mark.parametrize(
    ("kind", "count"),
    [("word", 700), ("item", 40), ("cell", 990), ("line", 70), ("caption", 300), ("rowe", 30)],
)
def test_what_is_too_long_is_split_and_stays_whole_and_large(deck, kind, count):
    slides = deck.locator(".slide", has_text=re.compile(rf"{kind}\d+x"))
    found = re.findall(rf"{kind}(\d+)x", " ".join(slides.all_text_contents()))
    assert set(map(int, found)) == set(range(count))
    zooms = (
        "slides => slides.flatMap(s => [...s.firstElementChild.children].map(b => b.style.zoom))"
    )
    assert min(float(zoom or 1) for zoom in slides.evaluate_all(zooms)) >= 0.85


def test_a_split_list_goes_on_counting(deck):
    firsts = deck.locator(".slide ol").evaluate_all("all => all.map(l => [l.start, l.textContent])")
    assert len(firsts) > 1
    assert all(text.startswith(f"item{start - 1}x") for start, text in firsts)


def test_a_clicker_goes_through_the_frames_and_arrows_pass_them(deck):
    def after(key):
        deck.keyboard.press(key)
        pictures = deck.locator(".current img:visible").evaluate_all("all => all.map(i => i.alt)")
        return pictures or deck.locator(".current h2").inner_text()

    go(deck, "top")
    assert [after("PageDown") for _ in range(4)] == [["k0"], ["k1"], ["k2"], "1 prose"]
    keys = ["PageUp", "ArrowUp", "ArrowRight"]
    assert [after(key) for key in keys] == [["k2"], ["k1"], "1 prose"]


def test_typing_in_a_widget_moves_no_slide(deck):
    go(deck, "widget")
    deck.locator(".current input").press_sequentially("b f.")
    assert deck.locator("#widget input:visible").input_value() == "b f."


def test_the_handout_has_the_chosen_frames_side_by_side(browser, folder):
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    page.emulate_media(media="print")
    first, last = (page.locator(f"img[alt=k{k}]").bounding_box() for k in (0, 2))
    assert first["y"] == last["y"]
    assert first["x"] + first["width"] <= last["x"]
    assert page.locator("img[alt=k1]").is_hidden()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext, from Poppler")
def test_the_handout_has_every_cell_of_folded_and_wide_tables(browser, folder):
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    pdf = page.pdf(format="A4")
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert len(set(re.findall(r"folded\d+x", text))) == 6
    assert len(set(re.findall(r"cell\d+x", text))) == 990
