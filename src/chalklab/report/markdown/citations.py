"""Citations of the works in .bib files, numbered as they first appear, and their list."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from chalklab.authored import Mistake, read_text
from chalklab.errors import suggestion
from chalklab.report.markdown.errors import MarkdownError

_CONTAINERS = ("journal", "journaltitle", "booktitle", "publisher", "school", "institution")


class Citations:
    def __init__(self, prefix: str, files: Iterable[Path]) -> None:
        self.prefix = prefix  # of anchors
        self.works = {key.lower(): work for path in files for key, work in _read(path).items()}
        self._cited: dict[str, Markup] = {}

    def cite(self, cited: Sequence[tuple[str, str]]) -> Markup:
        """Write a citation such as [1; 2, p. 7], from each work's key and locator."""
        links = (self._link(key) + (f", {locator}" if locator else "") for key, locator in cited)
        return Markup("[{}]").format(Markup("; ").join(links))

    def references(self) -> Markup:
        """Return the list of the cited works, or nothing if there are none."""
        items = Markup().join(
            Markup('<li id="{}{}">{}</li>').format(self.prefix, number, entry)
            for number, entry in enumerate(self._cited.values(), 1)
        )
        return Markup('<ol class="references">{}</ol>').format(items) if items else items

    def _link(self, key: str) -> Markup:
        if (work := self.works.get(key.lower())) is None:
            hint = suggestion(key, [each.key for each in self.works.values()])
            raise MarkdownError(f"no .bib file has the key {key!r}. {hint}", key)
        if work.key not in self._cited:
            self._cited[work.key] = _entry(work)
        number = [*self._cited].index(work.key) + 1
        return Markup('<a href="#{0}{1}">{1}</a>').format(self.prefix, number)


def _read(path: Path) -> Any:
    from pybtex.database import parse_string
    from pybtex.exceptions import PybtexError

    try:
        return parse_string(read_text(path), "bibtex").entries
    except PybtexError as error:
        raise Mistake(path, getattr(error, "lineno", None) or 1, f"{error}.") from None


def _entry(work: Any) -> Markup:
    """Write a work with punctuation alone between its fields, which suits any language."""
    from pybtex.richtext import Text

    def plain(latex: str) -> str:
        return str(Text.from_latex(latex).render_as("text"))

    def field(*names: str) -> str:
        return plain(next((work.fields[name] for name in names if name in work.fields), ""))

    people = work.persons.get("author") or work.persons.get("editor") or []
    names = (
        " ".join([*each.bibtex_first_names, *each.prelast_names, *each.last_names])
        for each in people
    )
    issue = field("volume") + (f"({field('number')})" if field("number") else "")
    place = [field(*_CONTAINERS, "howpublished"), issue, field("pages"), field("year", "date")]
    sentences = [
        escape(plain(", ".join(names).replace(", others", " et al"))),
        Markup("<cite>{}</cite>").format(field("title")) if field("title") else "",
        escape(", ".join(filter(None, place))),
    ]
    written = Markup(" ").join(each.rstrip(".") + "." for each in sentences if each)
    address = work.fields.get("url", "")
    if doi := work.fields.get("doi"):
        address = doi if doi.startswith("http") else f"https://doi.org/{doi}"
    if address.startswith(("https://", "http://")):
        written += Markup(' <a href="{0}">{0}</a>').format(address.replace("\\_", "_"))
    return written
