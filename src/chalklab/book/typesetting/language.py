"""The pages' own words, plurals and numbers, from a file of conf/language/."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol
from markupsafe import Markup, escape

from chalklab.authored import Entries, read_entries
from chalklab.errors import ChalklabError
from chalklab.report.pages import number

ENGLISH = "en"
_PLURAL_FORMS = "zero", "one", "two", "few", "many", "other"

Message = str | Mapping[str, str]  # or a text for each plural form


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    locale: Locale
    messages: Mapping[str, Message]
    english: Mapping[str, Message]

    @classmethod
    def read(cls, code: str, shipped: Path, own: Path) -> "Language":
        """A key comes from the folder `own`, else from the folder `shipped`, else from English."""
        try:
            locale = Locale.parse(code.replace("-", "_"))
        except (ValueError, UnknownLocaleError):
            problem = f"language must be a code such as en, pl or pt-BR, not {code!r}."
            raise ChalklabError(f"conf/pipeline.yaml: {problem}") from None
        paths = [
            path
            for folder in dict.fromkeys([shipped, own])
            for name in dict.fromkeys([locale.language, code])
            if (path := folder / f"{name}.yaml").is_file()
        ]
        if not paths:
            raise ChalklabError(
                f"conf/pipeline.yaml has the language {code}, and there is no "
                f"conf/language/{code}.yaml. Copy en.yaml to that name, and translate it."
            )
        english = read_entries(shipped / f"{ENGLISH}.yaml")
        messages = dict(english)
        for path in paths:
            messages |= _checked(read_entries(path), english)
        return cls(code.replace("_", "-"), locale, messages, english)

    def __call__(self, key: str, count: int | None = None, **fields: Any) -> Markup:
        """Return a message as HTML. It and its fields stay text, apart from `code` in backticks."""
        message = self.messages[key]
        text = message if isinstance(message, str) else self.plural(count or 0, message)
        html = Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
        return html.format(count=self.number(count), **fields)

    def plural(self, count: float, forms: Mapping[str, str]) -> str:
        return forms.get(self.locale.plural_form(count), forms["other"])

    def reason(self, text: str) -> Markup:
        """Translate a reason that another stage stored in English, if it is one of `reason_…`."""
        for key, english in self.english.items():
            if key.startswith("reason_"):
                pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(str(english)))
                if found := re.fullmatch(pattern, text):
                    return self(key, None, **found.groupdict())
        return escape(text)

    def number(
        self, value: Any, digits: int = 3, *, trim: bool = False, grouped: bool = True
    ) -> str:
        if isinstance(value, list | tuple):
            return self.bracketed(self.number(each, digits, trim=trim) for each in value)
        text = number(value, digits, trim=trim)
        if not isinstance(value, int | float):
            return text
        return self.numeral(text if grouped else text.replace(",", ""))

    def numeral(self, english: str) -> str:
        """Give a number such as -1,234.5 this language's separators, and a true minus sign."""
        return english.translate(self._symbols)

    def percent(self, value: float | None, decimals: int = 1) -> str:
        if value is None:
            return "–"
        pattern = self.locale.percent_formats[None]
        numeral = self.numeral(f"{value:.{decimals}%}".removesuffix("%"))
        return f"{pattern.prefix[0]}{numeral}{pattern.suffix[0]}"

    def bracketed(self, items: Iterable[str]) -> str:
        return f"({self._separator.join(items)})"

    def series(self, items: Sequence[str], last: str = "") -> str:
        """Return "a, b and c"."""
        *others, final = items or [""]
        separator = self._separator if any("," in each for each in items) else ", "
        last = last or str(self.messages["and"])
        return f"{separator.join(others)} {last} {final}" if others else final

    @property
    def _separator(self) -> str:
        return "; " if self._symbols[ord(".")] == "," else ", "

    @cached_property
    def _symbols(self) -> dict[int, str]:
        decimal, group = get_decimal_symbol(self.locale), get_group_symbol(self.locale)
        return {ord("."): decimal, ord(","): group, ord("-"): "−"}


def _checked(entries: Entries, english: Entries) -> Entries:
    entries.allow(english)
    for key, message in entries.items():
        original = english[key]
        allowed = {"count"} | _fields(original if isinstance(original, str) else original["other"])
        if isinstance(message, Entries):
            message.allow(_PLURAL_FORMS, required=["other"])
        for text in message.values() if isinstance(message, Entries) else [message]:
            if not isinstance(text, str):
                raise entries.mistake(key, f"{key} must be text. Put it in quotes.")
            try:
                unknown = _fields(text) - allowed
            except ValueError:
                raise entries.mistake(key, f"{key} has a brace without its partner.") from None
            if unknown:
                raise entries.mistake(key, f"{key} has no field {{{min(unknown)}}} in en.yaml.")
    return entries


def _fields(text: str) -> set[str]:
    parts = (part for part in Formatter().parse(text) if part[1] is not None)
    return {f"{name}:{style}" if style else str(name) for _, name, style, _ in parts}
