"""Comparing each value that a lecture's source printed with the one that the pipeline computed."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalklab.authored import Entries, Mistake, Printed
from chalklab.claims.agreement import PrintedNumber, agrees, read_number
from chalklab.claims.published import Published
from chalklab.claims.statuses import (
    CONSISTENT,
    FAILED,
    NOT_CHECKED,
    NOT_REPRODUCED,
    REPRODUCED,
    STATUSES,
)
from chalklab.errors import suggestion

_DIFFERENT = "the values differ"


@dataclass(frozen=True)
class RunSummary:
    """What the check needs to know about a run."""

    settings: Mapping[str, Any]
    missing_original: str  # the file that a stand-in replaced, if one did
    scores: Mapping[str, float]  # under names such as `test.accuracy`


Reported = Mapping[str, Any]  # what `Item.claim` was given, and the runs that it rests on


def check_claims(
    published: Published, computed: Mapping[str, Reported], runs: Mapping[str, RunSummary]
) -> list[dict[str, Any]]:
    """Return a verdict for each of a lecture's published values. `computed` is by claim id."""
    for name in sorted(computed.keys() - published.claims.keys()):
        file, line = computed[name]["place"]
        hint = suggestion(name, [*published.claims]) if published.claims else ""
        raise Mistake(Path(file), line, f"claims.yaml has no claim {name!r}. {hint}".strip())
    return [_verdict(published, name, computed.get(name, {}), runs) for name in published.claims]


def central_interval(share: float, replications: Any) -> list[Any]:
    """Return the low and high ends of the central share of the replications."""
    import numpy as np  # slow to import, and most claims need none

    values, tail = np.asarray(replications, dtype=float), (1 - share) / 2
    return list(np.quantile(values, [tail, 1 - tail], axis=0).tolist())


def summary(verdicts: list[dict[str, Any]]) -> str:
    """Return a short table of the verdicts by topic, with the reason for any that did not pass."""
    topics: dict[str, Counter[str]] = {}
    for verdict in verdicts:
        topics.setdefault(verdict["id"].partition(".")[0], Counter())[verdict["status"]] += 1
    rows = [*topics.items(), ("all", sum(topics.values(), Counter()))]
    width = max(17, *map(len, topics))
    shown = [each for each in STATUSES if each != NOT_REPRODUCED or rows[-1][1][each]]
    columns = {status: max(13, len(status) + 2) for status in shown}
    lines = ["Published values".ljust(width) + "".join(s.rjust(n) for s, n in columns.items())]
    for topic, counts in rows:
        cells = (str(counts[status] or "-").rjust(n) for status, n in columns.items())
        lines.append(topic.ljust(width) + "".join(cells))
    reasons = Counter(each["reason"] for each in verdicts if each["status"] == NOT_CHECKED)
    lines += [f"{count} not checked: {reason}" for reason, count in reasons.items()]
    if any("data/raw/" in reason for reason in reasons):
        lines.append("`chalklab fetch` downloads the originals.")
    lines += [
        f"FAILED {each['id']}: {each['reason']}; "
        f"published {each['published']}, computed {each['computed']}"
        for each in verdicts
        if each["status"] == FAILED
    ]
    if any(each.get("reason", "").startswith(_DIFFERENT) for each in verdicts):
        lines.append("If a source is wrong, give its claim our value too, as `ours: VALUE`.")
    return "\n".join(lines)


def _verdict(
    published: Published, name: str, reported: Reported, runs: Mapping[str, RunSummary]
) -> dict[str, Any]:
    claim = published.claims[name]
    reason = _why_not_checked(published, claim, reported, runs)
    verdict = {"id": name, "what": claim.get("what", ""), "published": claim["value"]}
    verdict["computed"] = reported.get("computed")
    verdict |= {key: str(claim[key]) for key in ("where", "note") if key in claim}
    if "score" in claim and claim["run"] in runs:
        verdict["computed"] = _score(claim, runs[claim["run"]], strict=not reason)
    if "inside_central" in claim and "replications" in reported:
        replications = json.loads(reported["replications"])
        verdict["interval"] = central_interval(claim["inside_central"], replications)
    status, reason = (NOT_CHECKED, reason) if reason else judge(claim, verdict)
    return verdict | {"status": status} | ({"reason": reason} if reason else {})


def _why_not_checked(
    published: Published, claim: Entries, reported: Reported, runs: Mapping[str, RunSummary]
) -> str:
    """Say why a claim cannot be checked. Without a `run`, it rests on those that its item used."""
    names = [claim["run"]] if "run" in claim else reported.get("runs", [])
    for name in names:
        if name not in runs and name not in published.settings:
            hint = suggestion(name, [*runs])
            raise claim.mistake("run", f"the lecture has no run {name}. {hint}")
        if name not in runs:
            return f"the experiment {name} is not in the pipeline"
        if change := published.changed_setting(name, runs[name].settings, claim.get("ignore", ())):
            return change
    for name in names if "run" in claim else reported.get("stand_in", []):
        if runs[name].missing_original:
            return f"data/raw/ lacks {runs[name].missing_original}"
    return ""


def _score(claim: Entries, run: RunSummary, *, strict: bool) -> float | None:
    if strict and claim["score"] not in run.scores:
        hint = suggestion(claim["score"], [*run.scores])
        raise claim.mistake("score", f"{claim['run']} has no score {claim['score']}. {hint}")
    return run.scores.get(claim["score"])


def judge(claim: Entries, verdict: Mapping[str, Any]) -> tuple[str, str]:
    """Return a claim's status and the reason for it, given `computed` and any `interval`."""
    place, computed = claim.place("value"), verdict["computed"]
    if computed is None:
        return FAILED, f"the pipeline did not compute it ({place})"
    if "ours" in claim:
        if not _mismatch(computed, claim["value"], claim):
            return FAILED, f"it is reproduced, so remove `ours` ({claim.place('ours')})"
        if _mismatch(computed, claim["ours"], claim):
            return FAILED, f"our value is not {claim['ours']} ({claim.place('ours')})"
        return NOT_REPRODUCED, ""
    if "inside_central" not in claim:
        mismatch = _mismatch(computed, claim["value"], claim)
        return (FAILED, f"{mismatch} ({place})") if mismatch else (REPRODUCED, "")
    if "interval" not in verdict:
        raise claim.mistake("inside_central", "this needs `replications` from `item.claim`.")
    if _inside(claim["value"], *verdict["interval"]):
        return CONSISTENT, ""
    share = f"{claim['inside_central']:.1%}"
    return FAILED, f"it lies outside the central {share} of replications ({place})"


def _inside(value: Any, low: Any, high: Any) -> bool:
    if isinstance(value, list) and isinstance(low, list):
        return len(value) == len(low) and all(map(_inside, value, low, high))
    printed = _as_printed(value)
    return printed is not None and _is_number(low) and low <= printed.value <= high


def _mismatch(ours: Any, theirs: Any, claim: Mapping[str, Any]) -> str:
    """Say how a computed value differs from the published one, if it does."""
    if isinstance(theirs, dict):
        if isinstance(ours, list):  # as a Series with the default index is stored
            ours = {str(position): each for position, each in enumerate(ours)}
        if not isinstance(ours, dict) or ours.keys() != set(map(str, theirs)):
            return "the published and the computed value have different keys"
        ours, theirs = [ours[str(key)] for key in theirs], list(theirs.values())
    if isinstance(theirs, list):
        ours = _as_list(ours)
        if len(ours) != len(theirs):
            return f"the published list has the length {len(theirs)}, and ours {len(ours)}"
        mismatches = (_mismatch(a, b, claim) for a, b in zip(ours, theirs, strict=True))
        return next(filter(None, mismatches), "")
    if isinstance(ours, dict | list):
        return _mismatch(ours, [theirs], claim)
    if isinstance(ours, str) and isinstance(theirs, str):  # labels, where 3.1 is not 3.10
        return "" if ours == theirs else _DIFFERENT
    printed, computed = _as_printed(theirs), _as_printed(ours)
    if printed and computed:
        return "" if _within_tolerance(printed, computed.value, claim) else _DIFFERENT
    if computed and isinstance(theirs, str):
        return f"{theirs!r} is not a number; write it as in 1234.5 or 84%"
    return "" if ours == theirs else _DIFFERENT


def _as_list(value: Any) -> list[Any]:
    """Return a Series' values in order, and a DataFrame's rows. Both are stored as mappings."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    columns = list(value.values())
    if all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
        return [list(row) for row in zip(*columns, strict=True)]
    return columns


def _as_printed(value: Any) -> PrintedNumber | None:
    if isinstance(value, str):
        return read_number(value)
    if not _is_number(value):
        return None
    return (isinstance(value, Printed) and read_number(value.text)) or PrintedNumber(value)


def _within_tolerance(printed: PrintedNumber, computed: float, claim: Mapping[str, Any]) -> bool:
    if "abs_tol" not in claim and "rel_tol" not in claim:
        return agrees(printed, computed, fitted=True)
    tolerance = (claim.get("abs_tol") or 0) + (claim.get("rel_tol") or 0) * abs(printed.value)
    return bool(abs(computed - printed.value) <= tolerance)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
