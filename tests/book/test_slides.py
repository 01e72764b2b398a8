"""Slides and handouts in a browser, with marks for the slides and without."""

import json
import queue
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytestmark = pytest.mark.slow
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's tools")

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="430pt" height="330pt"><rect/></svg>'
# Every piece of text or picture that lies outside its slide, found without the page's own test.
OUTSIDE = """() => Reveal.getSlides().flatMap((slide, at) => {
  Reveal.slide(Reveal.getIndices(slide).h, Reveal.getIndices(slide).v);
  const content = slide.querySelector(".content");
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  const parts = [...content.querySelectorAll("img, svg.formula")];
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
SHOWN = """() => [...Reveal.getCurrentSlide().querySelectorAll(".content :is(p, h2, h5, img)")]
  .filter((each) => each.checkVisibility() && !each.closest(".fragment:not(.visible)"))
  .map((each) => (each.alt ?? each.textContent).trim())"""


def words(kind, count, joint=" "):
    return joint.join(f"{kind}{n}x" for n in range(count))


def table(kind, rows, columns):
    cells = [[f"{kind}{r * columns + c}x" for c in range(columns)] for r in range(rows)]
    head = [[f"head {c}" for c in range(columns)], ["-"] * columns]
    return "".join(f"| {' | '.join(row)} |\n" for row in [*head, *cells])


def figure(kind, count):
    return f"![{words(kind, count)}](k0.svg)"


def tag(name, body, arguments=""):
    return f"{{% {name} {arguments} %}}\n{body}\n{{% end{name} %}}\n"


def slider(kind, first_note=""):
    notes = [first_note, "", ""]
    frames = (tag("frame", f"{kind}{k}x {notes[k]}".strip(), f'{k}, "k{k}.svg"') for k in range(3))
    return tag("slider", "".join(frames) + "Frames.", '"k", start=1, print=[0, 2]')


UNMARKED = {
    "control": slider("frame", words("note", 60)),
    "prose": words("word", 700),
    "list": "1. " + words("item", 40, "\n1. "),
    "items": "".join(f"{n + 3}. start{n + 3}x. {'Then more. ' * 130}\n   - a\n" for n in range(4)),
    "table": table("cell", 45, 22),
    "code": f"```py\n{words('line', 70, chr(10))}\n```",
    "formula": f"It leads in:\n\n$${'+'.join(['x^2'] * 40)}$$",
    "caption": figure("caption", 300),
    "row": "\n".join(figure(f"row{k}", 30) for k in "abcde") + "\n\n---",
    "sides": tag("sides", f"{table('side', 15, 2)}\n{figure('sidef', 5)}"),
    "widget": '{% widget "tall.html" %}',
    "fold": tag("fold", table("folded", 3, 2), '"More"'),
    "controls": tag("row", slider("left") + slider("right")),
    "narrow": tag("row", table("half_a_page_and_more", 2, 13) + "\nBeside it."),
}
MARKED = f"""---
prose: notes
---
# Marked

Said at the start.

### Slip {{erratum=1}}

{tag("onslide", "Wrong.")}
## Steps

{tag("onslide", "One.{% fragment %}Two.")}
Said of the steps.

{{% fragment %}}
{slider("step")}
{{% subslide "Aside" %}}
{tag("onslide", "Three. [Back](#steps), [on](#unseen).")}
{tag("skip", "Never projected.")}
## Unseen

{tag("skip", "Nor this.")}
"""


def cell(slide_type, source):
    metadata = {"slideshow": {"slide_type": slide_type}}
    return {"cell_type": "markdown", "metadata": metadata, "source": source}


NOTEBOOK = [
    cell("skip", "Set-up."),
    cell("slide", "# Cells"),
    cell("slide", "## Part"),
    cell("subslide", "One.\n\n### Within"),
    cell("notes", "## Spoken\n\nSaid."),
    cell("fragment", "Two."),
    cell("-", "With two."),
    cell("skip", "## Skipped\n\nNever projected."),
    cell("slide", "Three."),
]
HINT = cell(
    "-", f"# Hint\n<details><summary>Open</summary>\n\n{words('hint', 30, '<br>')}\n\n</details>"
)


@pytest.fixture(scope="module")
def course(typeset):
    sections = "".join(f"## {name}\n\n{text}\n\n" for name, text in UNMARKED.items())
    files = {f"{name}/k{k}.svg": PICTURE for name in ("plain", "marked") for k in range(3)}
    files["plain/lecture.md"] = f"# {words('title', 60)}\n\n{sections}"
    files["plain/tall.html"] = "<div style='height: 2000px'>Tall</div><input> End"
    files["hint/lecture.ipynb"] = [HINT]
    return typeset(files | {"marked/lecture.md": MARKED, "cells/lecture.ipynb": NOTEBOOK}).root


@pytest.fixture(scope="module")
def open_slides(browser, course):
    context = browser.new_context(offline=True, viewport={"width": 1024, "height": 768})
    context.set_default_timeout(15_000)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))

    def opened(name, address=""):
        page = context.new_page()
        page.goto((course / "site" / name / "slides.html").as_uri() + address)
        page.wait_for_selector(".slides[data-ready]")
        return page

    yield opened
    assert errors == []


@pytest.fixture(scope="module")
def deck(open_slides):
    return open_slides("plain")


def go(deck, anchor):
    deck.evaluate("id => { location.hash = id; }", anchor)
    deck.wait_for_selector(f"section.slide.present #{anchor}")


def after(deck, *keys):
    for key in keys:
        deck.keyboard.press(key)
    return deck.evaluate(SHOWN)


def pdf_text(page, *options):
    command = ["pdftotext", *options, "-", "-"]
    pdf = page.pdf(format="A4", prefer_css_page_size=True)
    return subprocess.run(command, input=pdf, capture_output=True).stdout.decode()


def test_a_slide_is_16_by_9_in_any_window(deck):
    box = deck.locator("#slide-1").bounding_box()
    assert (box["width"], box["height"]) == pytest.approx((1024, 576))


def test_nothing_overflows(deck):
    assert deck.evaluate(OUTSIDE) == []


@pytest.mark.parametrize(
    ("kind", "count"),
    [("word", 700), ("item", 40), ("cell", 990), ("line", 70), ("caption", 300), ("rowe", 30)],
)
def test_what_is_too_long_is_split_and_stays_whole_and_large(deck, kind, count):
    slides = deck.locator(".content", has_text=re.compile(rf"{kind}\d+x"))
    found = re.findall(rf"{kind}(\d+)x", " ".join(slides.all_text_contents()))
    assert set(map(int, found)) == set(range(count))
    zooms = slides.evaluate_all("all => all.flatMap(s => [...s.children].map(b => b.style.zoom))")
    assert min(float(zoom or 1) for zoom in zooms) >= 0.85


def test_a_wide_formula_shares_a_slide_with_its_text(deck):
    assert deck.locator(".content", has_text="It leads in").locator(".equation").count() == 1


def test_a_rule_gets_no_slide_of_its_own(deck):
    assert deck.locator(".content > :nth-child(2):last-child > hr").count() == 0


def test_a_split_list_keeps_its_numbers(deck):
    numbered = deck.locator(".slide ol > li").evaluate_all(
        """all => all.filter(li => getComputedStyle(li).listStyleType != "none")
          .map(li => [li.value, li.textContent.split("x")[0]])"""
    )
    expected = [[n + 1, f"item{n}"] for n in range(40)] + [[n, f"start{n}"] for n in range(3, 7)]
    assert numbered == expected
    assert deck.locator("li.continued").count() > 0


def test_a_clicker_goes_through_the_frames_and_arrows_pass_them(deck):
    go(deck, "lecture-plain")
    assert [after(deck, "PageDown")[1] for _ in range(3)] == ["k0", "k1", "k2"]
    assert after(deck, "PageDown")[0] == "2 prose"
    assert [after(deck, key)[1] for key in ("PageUp", "ArrowUp")] == ["k2", "k1"]
    assert after(deck, "ArrowRight")[0] == "2 prose"


def test_typing_in_a_widget_moves_no_slide_but_the_clicker_does(deck):
    go(deck, "plain-11")
    deck.locator(".present input").press_sequentially("b f.7t")
    assert deck.locator(".present input").input_value() == "b f.7t"
    assert after(deck, "PageDown")[0] == "13 controls"


def test_the_marks_of_lecture_md(open_slides):
    deck = open_slides("marked")
    assert [after(deck)] + [after(deck, "Space") for _ in range(7)] == [
        ["Marked"],
        ["1 Steps", "One."],
        ["1 Steps", "One.", "Two."],
        *(["1 Steps", f"k{k}", "One.", "Two.", f"step{k}x"] for k in range(3)),
        ["1 Aside", "Three. Back, on."],
        ["Erratum 1 Slip", "Wrong."],
    ]
    assert "Never" not in deck.content()
    assert deck.locator(".slides > section > section").count() == 2
    assert deck.locator(".slide a").evaluate_all("all => all.map(a => a.getAttribute('href'))") == [
        "#marked-1",
        "index.html#marked-2",
    ]


def test_the_marks_of_a_notebook(open_slides):
    deck = open_slides("cells")
    assert [after(deck)] + [after(deck, "ArrowRight") for _ in range(4)] == [
        ["Cells"],
        ["Part"],
        ["Part", "One.", "Within"],
        ["Part", "One.", "Within", "Two.", "With two."],
        ["Part", "Three."],
    ]
    assert deck.locator("#slide-3 aside.notes :is(h5, p)").all_text_contents() == [
        "Spoken",
        "Said.",
    ]
    assert not re.search("Set-up|Skipped|Never", deck.content())


def test_a_hint_fits_when_it_is_opened(open_slides):
    deck = open_slides("hint")
    deck.locator("summary").click()
    deck.wait_for_selector(".content > [style*=zoom]")
    assert deck.evaluate(OUTSIDE) == []


def test_the_book_has_everything_but_the_text_for_slides(course):
    book = (course / "index.html").read_text("utf-8")
    assert all(text in book for text in ("Said of the", "Never", "Nor this", "Set-up", "Spoken"))
    assert "Wrong." not in book


def test_a_reload_keeps_the_frame_that_the_mouse_chose(open_slides):
    deck = open_slides("marked", "#2")
    after(deck, "Space", "Space")
    deck.locator(".present input").fill("2")
    deck.reload()
    deck.wait_for_selector(".slides[data-ready]")
    assert after(deck) == ["1 Steps", "k2", "One.", "Two.", "step2x"]


def test_going_to_a_number_or_a_topic(open_slides):
    deck = open_slides("marked")
    assert after(deck, "3", "Enter")[0] == "1 Aside"
    after(deck, "t")
    topics = deck.locator("#topics a")
    assert [" ".join(each.split()) for each in topics.all_inner_texts()] == [
        "1 Marked",
        "2 1 Steps",
        "4 Erratum 1 Slip",
    ]
    topics.last.click()
    deck.wait_for_selector("#slide-4.present")


def test_the_presenters_view_follows_the_slides_from_disk(open_slides):
    deck = open_slides("marked")
    with deck.expect_popup() as opened:
        deck.keyboard.press("s")
    view = opened.value
    view.get_by_text("Said at the start.").wait_for()
    after(deck, "Space", "Space", "Space", "Space")
    view.get_by_text("Said of the steps.").wait_for()
    view.frame_locator("#current-slide iframe").get_by_text("step1x", exact=True).wait_for()
    view.frame_locator("#upcoming-slide iframe").get_by_text("step2x", exact=True).wait_for()
    view.close()


@needs_poppler
def test_the_slides_print_the_frames_of_the_handout(open_slides):
    pages = pdf_text(open_slides("marked")).split("\f")[:-1]
    found = [re.findall(r"Two|step\dx|Three|Wrong|Said", page) for page in pages]
    assert found == [[], ["Two", "step0x"], ["Two", "step2x"], ["Three"], ["Wrong"]]


@pytest.fixture(scope="module")
def handout(browser, course):
    page = browser.new_page()
    page.goto((course / "site/plain/index.html").as_uri())
    return page


def test_the_handout_has_the_chosen_frames_side_by_side_and_none_overlaps(handout):
    handout.emulate_media(media="print")
    boxes = [each.bounding_box() for each in handout.locator(".frame img:visible").all()]
    handout.emulate_media(media="null")
    assert len(boxes) == 6
    for first, last in zip(boxes[::2], boxes[1::2], strict=True):
        assert first["y"] == last["y"]
        assert first["x"] + first["width"] <= last["x"]
    assert boxes[2]["y"] + boxes[2]["height"] <= boxes[4]["y"]


@needs_poppler
def test_the_handout_has_its_contents_and_every_cell_at_a_size_to_read(handout):
    found = re.findall(r'yMin="(.*?)".*yMax="(.*?)">(.*)</word>', pdf_text(handout, "-bbox"))
    heights = {word: float(bottom) - float(top) for top, bottom, word in found}
    assert "Contents" in heights
    for kind, count in {"folded": 6, "cell": 990, "half_a_page_and_more": 26}.items():
        assert min(heights[word] for word in words(kind, count).split()) > 7
    assert handout.locator("#plain-5 table").count() == 1  # as it was, after printing


# Playwright cannot drive a stock Firefox, so this page tries the slides and posts what it finds.
PROBE = """<iframe width="1024" height="768"></iframe><script type="module">
const frame = document.querySelector("iframe");
const pause = () => new Promise((on) => setTimeout(on, 50));
const open = async (name) => {
  frame.src = `site/${name}/slides.html`;
  await new Promise((on) => (frame.onload = on));
  while (!frame.contentDocument.querySelector("[data-ready]")) await pause();
};
const run = (code) => {
  const script = frame.contentDocument.createElement("script");
  script.textContent = `window.found = (${code})()`;
  frame.contentDocument.body.append(script);
  return frame.contentWindow.found;
};
await open("plain");
const outside = run(OUTSIDE);
await open("marked");
for (let click = 0; click < 4; click++) frame.contentWindow.Reveal.next();
fetch("/", { method: "POST", body: JSON.stringify([outside, run(SHOWN)]) });
</script>"""


def test_the_slides_work_in_firefox_from_a_static_host(course, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    found = queue.Queue()

    class Host(SimpleHTTPRequestHandler):
        def do_POST(self):
            found.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    probe = PROBE.replace("OUTSIDE", json.dumps(OUTSIDE)).replace("SHOWN", json.dumps(SHOWN))
    (course / "probe.html").write_text(probe, "utf-8")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # no traffic
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=course)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{host.server_port}/probe.html"
        with subprocess.Popen([program, "--headless", "--profile", tmp_path, address]) as firefox:
            try:
                assert found.get(timeout=180) == [[], ["1 Steps", "k1", "One.", "Two.", "step1x"]]
            finally:
                firefox.terminate()
                host.shutdown()
