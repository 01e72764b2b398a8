"""Running MathJax in an embedded JavaScript engine, and keeping its answers between builds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import mathjax

from chalklab.files import digest_of, read_json, write_json

_COMPONENTS = [
    *("startup", "core", "adaptors/liteDOM", "input/tex-full"),
    *("output/svg", "output/svg/fonts/tex", "ui/safe"),
]


@dataclass
class FormulaCache:
    """MathJax's answers in the previous build, and in this one."""

    previous: dict[str, Any] = field(default_factory=dict)
    current: dict[str, Any] = field(default_factory=dict)


@contextmanager
def formula_cache(path: Path) -> Iterator[FormulaCache]:
    """It saves half a second a lecture whose formulas have not changed."""
    answers = FormulaCache(read_json(path) if path.exists() else {})
    yield answers
    write_json(path, answers.current, indent=None)


class MathJax:
    """An engine for one document, which it starts only when an answer is not in the cache.

    A formula can define macros and take numbers, so an answer's key covers all earlier formulas.
    """

    def __init__(self, prefix: str, answers: FormulaCache) -> None:
        self.prefix, self.answers = prefix, answers
        self._key = digest_of(_scripts_digest(), prefix)
        self._unsent: list[tuple[str, bool]] = []

    def convert(self, latex: str, display: bool) -> Any:
        """Return `svg` and `labels`, or else `error`."""
        self._key = key = digest_of(self._key, latex, display)
        self._unsent.append((latex, display))
        answer = self.answers.previous.get(key) or self.answers.current.get(key)
        if answer is None:
            answer = self._engine.evaljs("dukpy.given.map(convert).pop()", given=self._unsent)
            self._unsent = []
        self.answers.current[key] = answer
        return answer

    @cached_property
    def _engine(self) -> Any:
        from dukpy import JSInterpreter

        engine = JSInterpreter()
        engine.evaljs("var global = globalThis, MathJax = { startup: { ready() {} } };")
        for script in _scripts():  # its last value would come back as JSON
            engine.evaljs(f"{script}\n;null", prefix=self.prefix)
        return engine


def _scripts() -> list[str]:
    paths = [files(mathjax) / f"static/mathjax/es5/{name}.js" for name in _COMPONENTS]
    paths.append(files("chalklab.report") / "templates/mathjax.js")
    return [path.read_text("utf-8") for path in paths]


@cache
def _scripts_digest() -> str:
    return digest_of(_scripts())
