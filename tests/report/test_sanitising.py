"""Users' HTML is shown, runs nothing and loads nothing."""

import re

import pytest

from chalklab.report.sanitising import sanitise

LINK = '<a href="https://b.example/c.png">https://b.example/c.png</a>'


@pytest.mark.parametrize(
    "html",
    [
        "<script>attack()</script>",
        '<img src="data:image/png;base64,AA" onerror="attack()">',
        '<a href="javascript:attack()">a</a>',
        '<a href=" jav&#x09;ascript:attack()">a</a>',
        '<a href="data:text/html,attack()">a</a>',
        "<svg><script>attack()</script></svg>",
        '<p style="background: url(//attack.example); position: fixed">a</p>',
        r'<p style="background: u\72l(//attack.example)">a</p>',
        "<p style='background-image: image-set(\"//attack.example\" 1x)'>a</p>",
        '<p style="background: linear-gradient(red, red), URL(//attack.example)">a</p>',
        "<style>@import '//attack.example';</style>",
        '<meta http-equiv="refresh" content="0; url=//attack.example">',
        '<img src="ht\ntp://attack.example/a.png">',
        '<form action="//attack.example"><button>a</button></form>',
    ],
)
def test_no_tag_keeps_a_script_or_a_remote_address(html):
    clean = sanitise(html, picture=lambda name: name, link=lambda to: to)
    assert "attack" not in "".join(re.findall("<[^>]*>", clean))
    assert not re.search("<(script|style|svg|form|meta)", clean)


@pytest.mark.parametrize(
    "html",
    [
        '<div class="alert alert-info"><b>a</b> &amp; b</div>',
        '<table class="dataframe"><tbody><tr><th colspan="2">a</th></tr></tbody></table>',
        '<img src="data:image/png;base64,AA" width="50%">',
        '<center><font color="red">a</font></center>',
        '<span style="color:red">a</span>',
        '<p style="color:white;background:navy">a</p>',
        '<p style="background:linear-gradient(90deg, #d65f5f 30%, transparent 30%)">a</p>',
    ],
)
def test_what_notebooks_use_is_kept(html):
    assert sanitise(html) == html


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ('<img src="https://b.example/c.png" alt="A cat">', f"A cat: {LINK}"),
        ('<iframe src="https://b.example/c.png"></iframe>', LINK),
        ("<script>draw()</script>", "&lt;script&gt;"),
        ('<img src="c.png">', "c.png"),
    ],
)
def test_what_cannot_be_shown_leaves_a_placeholder(html, shown):
    assert sanitise(f"{html}after") == f'<span class="placeholder">{shown}</span>after'


def test_an_inequality_is_no_tag():
    assert sanitise("a<b and c>d") == "a&lt;b and c&gt;d"


def test_only_local_addresses_are_resolved():
    html = '<img src="attachment:a.png"><a href="b.csv">b</a><a href="https://c.example">c</a>'
    clean = sanitise(html, picture=lambda name: "files/a.png", link=lambda to: f"files/{to}")
    assert re.findall('"(.*?)"', clean) == ["files/a.png", "files/b.csv", "https://c.example"]
