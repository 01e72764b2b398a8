"""Users' HTML, made safe to show: it runs nothing, and loads nothing from the network."""

import re
from collections.abc import Callable
from html.parser import HTMLParser

import nh3
from markupsafe import Markup, escape

Resolver = Callable[[str], str]

TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer"} | {"big", "font", "tfoot"}
# What would run or play. A placeholder stands for each.
_EMBEDDED = {"audio", "canvas", "embed", "iframe", "object", "script", "svg", "video"}
# What shows nothing of its own. Any other unknown tag, such as <name>, is taken for text.
_UNSEEN = {
    *("body", "footer", "head", "header", "html", "label", "link", "main", "meta", "nav"),
    *("picture", "section", "source", "style", "title"),
}
_ATTRIBUTES = {
    "*": {"align", "bgcolor", "id", "style", "title"},
    "a": {"href", "name"},
    "details": {"open"},
    "font": {"color", "size"},
    "img": {"alt", "height", "src", "width"},
    "ol": {"start", "type"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
}
_ALERTS = {"alert", *(f"alert-{kind}" for kind in ("danger", "info", "success", "warning"))}
_CLASSES = {
    "div": _ALERTS,
    "ol": {"footnote"},
    "p": _ALERTS,
    "span": {"placeholder"},
    "table": {"dataframe"},
}
# None of these can lay an element over the page.
_STYLES = {
    *("background", "background-image"),
    *("background-color", "border", "border-radius", "clear", "color", "display", "float"),
    *("font-family", "font-size", "font-style", "font-weight", "height", "max-width"),
    *("text-align", "text-decoration", "vertical-align", "white-space", "width"),
    *(
        f"{box}{side}"
        for box in ("border", "margin", "padding")
        for side in ("", "-top", "-right", "-bottom", "-left")
    ),
}
# In a style, only a function can take an address, and an escape could hide its name.
_MAY_FETCH = re.compile(r"\\|(?<!rgb)(?<!rgba)(?<!hsl)(?<!hsla)(?<!calc)(?<!gradient)\(", re.I)
_ABSOLUTE = re.compile(r"(?!attachment:)[a-z][a-z\d+.-]*:|[/\\]{2}", re.IGNORECASE)


def sanitise(html: str, picture: Resolver | None = None, link: Resolver | None = None) -> Markup:
    """Return HTML that can stand in a page.

    `picture` turns the name of a local picture into its address, and `link` does so for a local
    link. Without `picture`, only the pictures that the HTML itself holds are shown.
    """
    rewriter = _Rewriter(picture, link)
    rewriter.feed(html)
    rewriter.close()
    return Markup(_CLEANER.clean("".join(rewriter.pieces)))


def is_local(address: str) -> bool:
    """Return whether an address names a file, an anchor or a notebook's attachment."""
    return not _ABSOLUTE.match(address)


def linked(address: str) -> Markup:
    """Return an address as text, and as a link if it is on the web."""
    is_web = address.startswith(("http://", "https://"))
    return Markup('<a href="{0}">{0}</a>').format(address) if is_web else escape(address)


def _placeholder(address: str, description: str = "") -> Markup:
    text = Markup(": ").join(filter(None, [description, linked(address)]))
    return Markup('<span class="placeholder">{}</span>').format(text)


class _Rewriter(HTMLParser):
    """Marks what the cleaner would drop unseen, and resolves addresses. It secures nothing."""

    def __init__(self, picture: Resolver | None, link: Resolver | None) -> None:
        super().__init__()
        self.picture, self.link = picture, link
        self.pieces: list[str] = []
        self.skipping: str | None = None  # the element whose content is being left out

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.skipping:
            return
        attributes = {name: value or "" for name, value in attrs}
        if tag in (*_EMBEDDED, "style", "title") and tag != "embed":
            self.skipping = tag
        if tag in _EMBEDDED:
            address = attributes.get("src", "")
            self.pieces.append(_placeholder(address if 0 < len(address) < 200 else f"<{tag}>"))
        elif tag == "img":
            self.pieces.append(self._image(attributes))
        elif len(tag) == 1 and attrs and all(value is None for _, value in attrs):
            self.pieces.append(escape(self.get_starttag_text()))  # prose, as in "a<b and c>d"
        elif tag in TAGS:
            address = attributes.get("href", "").strip()
            if address and self.link and is_local(address):
                attributes["href"] = self.link(address)
            self.pieces.append(_start_tag(tag, attributes))
        elif tag not in _UNSEEN:
            self.pieces.append(escape(self.get_starttag_text()))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag == "a" or tag == self.skipping:  # a browser would leave these open
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if self.skipping:
            self.skipping = None if tag == self.skipping else self.skipping
        elif tag in TAGS:
            self.pieces.append(f"</{tag}>")
        elif tag not in _UNSEEN | _EMBEDDED:
            self.pieces.append(escape(f"</{tag}>"))

    def handle_data(self, data: str) -> None:
        if not self.skipping:
            self.pieces.append(escape(data))

    def _image(self, attributes: dict[str, str]) -> str:
        address = attributes.get("src", "").strip()
        if address.startswith("data:image/"):
            return _start_tag("img", attributes)
        if self.picture and address and is_local(address) and (found := self.picture(address)):
            return _start_tag("img", attributes | {"src": found})
        return _placeholder(address, attributes.get("alt", ""))


def _start_tag(tag: str, attributes: dict[str, str]) -> str:
    written = (f' {escape(name)}="{escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{''.join(written)}>"


def _vetted(tag: str, name: str, value: str) -> str | None:
    """Only a picture may be a data address, and a picture is never fetched."""
    bare = re.sub(r"[\0- ]", "", value).lower()  # as a browser reads an address
    if name == "style":
        return ";".join(each for each in value.split(";") if not _MAY_FETCH.search(each))
    if name == "src":
        return value if bare.startswith("data:image/") or is_local(bare) else None
    return None if name == "href" and bare.startswith("data:") else value


_CLEANER = nh3.Cleaner(
    tags=TAGS,
    attributes=_ATTRIBUTES,
    attribute_filter=_vetted,
    allowed_classes=_CLASSES,
    filter_style_properties=_STYLES,
    url_schemes={"data", "ftp", "http", "https", "mailto"},
    link_rel=None,
)
