"""A lecture's claims.yaml: what its source printed, and under which settings."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from chalklab.authored import Entries, read_entries

NUMBERS = ["abs_tol", "rel_tol", "inside_central", "stable_decimals"]
KEYS = ["what", "value", "ours", "note", "where", "run", "score", "ignore", *NUMBERS]


@dataclass(frozen=True)
class Published:
    source: str
    settings: dict[str, Entries]  # by run, under the keys of the command line
    claims: dict[str, Entries]  # by id

    @classmethod
    def of(cls, folder: Path) -> "Published":
        content = read_entries(folder / "claims.yaml")
        content.allow(["source", "settings", "claims"])
        settings, claims = content.section("settings"), content.section("claims")
        return cls(
            content.typed("source", str, "text", ""),
            {str(run): _dotted(settings.section(run)) for run in settings},
            {str(name): _checked(claims.section(name)) for name in claims},
        )

    def changed_setting(
        self, run: str, now: Mapping[str, Any], ignore: Collection[str] = ()
    ) -> str:
        """Say how a run's settings differ from the lecture's, if they do."""
        lectured: Mapping[str, Any] = self.settings.get(run, {})
        for key, value in lectured.items():
            if {key, key.partition(".")[0]}.isdisjoint(ignore) and now.get(key) != value:
                if key not in now:
                    _refuse_misspelling(self.settings[run], key, now)
                ours, theirs = json.dumps(now.get(key)), json.dumps(value)
                return f"{key} of {run} is {ours}, where the lecture has {theirs}"
        return ""


def _checked(claim: Entries) -> Entries:
    claim.allow(KEYS, required=["value", "run"] if "score" in claim else ["value"])
    for key in ("what", "note", "run", "score"):
        claim.typed(key, str, "text")
    claim.typed("ignore", list, "a list of settings")
    for key in NUMBERS:
        if not claim.typed(key, int | float, "a number", 0) >= 0:
            raise claim.mistake(key, f"{key} cannot be negative.")
    if not 0 < claim.typed("inside_central", float, "a share", 0.5) < 1:
        raise claim.mistake("inside_central", "inside_central must lie between 0 and 1.")
    if claim["value"] is None:
        raise claim.mistake("value", "value must be what the source printed.")
    if "ours" in claim and "inside_central" in claim:
        raise claim.mistake("ours", "a random value has no one value of ours.")
    return claim


def _dotted(settings: Entries) -> Entries:
    """Flatten `model: {k: 3}`, the form in params.yaml, to `model.k: 3`."""
    flat = Entries(settings.path, settings.line)
    for key, value in settings.items():
        if isinstance(value, Entries) and key in ("data", "source", "model", "text"):
            inner = _dotted(value)
            flat.update({f"{key}.{name}": each for name, each in inner.items()})
            flat.lines |= {f"{key}.{name}": line for name, line in inner.lines.items()}
        else:
            flat[str(key)], flat.lines[str(key)] = value, settings.lines[key]
    return flat


def _refuse_misspelling(settings: Entries, key: str, now: Mapping[str, Any]) -> None:
    """A run may lack a setting because its model changed. But a near match is a typing error."""
    section, _, last = key.rpartition(".")
    if section == "data.source" or (section == "text" and "text.tokens" not in now):
        return  # the run's data is of another kind now
    names = {name.rpartition(".")[2]: name for name in now}
    nearest = get_close_matches(last, names, n=1)
    if nearest or section != "model":
        hint = f" Did you mean {names[nearest[0]]}?" if nearest else ""
        raise settings.mistake(key, f"{key} is not a setting of this run.{hint}")
