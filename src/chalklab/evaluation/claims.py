"""Setting each value that the lectures printed beside the one that the pipeline computed."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

REPRODUCED, CONSISTENT, FAILED, NOT_CHECKED = "reproduced", "consistent", "failed", "not checked"
STATUSES = REPRODUCED, CONSISTENT, FAILED, NOT_CHECKED


@dataclass(frozen=True)
class Evidence:
    """What the check needs to know about a run."""

    settings: Mapping[str, Any]
    origin: str


@cache
def published() -> dict[str, dict[str, Any]]:
    claims = json.loads(files("chalklab.evaluation").joinpath("published.json").read_bytes())
    return {claim["id"]: claim for claim in claims}


@cache
def lectured() -> dict[str, dict[str, Any]]:
    """Return, for each claim, its run and the settings that it depends on."""
    groups = yaml.safe_load(files("chalklab.evaluation").joinpath("lectured.yaml").read_bytes())
    return {claim: group for group in groups for claim in group["claims"]}


def central_interval(claim: str, replications: Any) -> list[Any]:
    """Return the low and high ends of the claim's central share of the replications."""
    tail = (1 - published()[claim]["inside_central"]) / 2
    return list(np.quantile(replications, [tail, 1 - tail], axis=0).tolist())


def check_claims(
    computed: Mapping[str, Mapping[str, Any]], runs: Mapping[str, Evidence]
) -> list[dict[str, Any]]:
    """Judge every published value. `computed` holds what `Item.claim` was given, by claim."""
    verdicts = []
    for name, claim in published().items():
        ours = computed.get(name, {})
        status, reason = _judge(claim, ours, runs)
        verdict = {"id": name, "what": claim["what"], "published": claim["value"], "computed": None}
        verdicts.append(
            verdict | {**ours, "status": status} | ({"reason": reason} if reason else {})
        )
    return verdicts


def summary(verdicts: list[dict[str, Any]]) -> str:
    """Return a short table of the verdicts by topic, with the reason for any that did not pass."""
    topics: dict[str, Counter[str]] = {}
    for verdict in verdicts:
        topics.setdefault(verdict["id"].partition(".")[0], Counter())[verdict["status"]] += 1
    topics["all"] = sum(topics.values(), Counter())
    lines = [f"{'Published values':<17}" + "".join(f"{status:>13}" for status in STATUSES)]
    for topic, counts in topics.items():
        lines.append(f"{topic:<17}" + "".join(f"{counts[each] or '-':>13}" for each in STATUSES))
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
    return "\n".join(lines)


def _judge(
    claim: Mapping[str, Any], ours: Mapping[str, Any], runs: Mapping[str, Evidence]
) -> tuple[str, str]:
    if (group := lectured().get(claim["id"])) is None:
        return FAILED, "evaluation/lectured.yaml does not list it"
    if (run := runs.get(group["run"])) is None:
        return NOT_CHECKED, f"the experiment {group['run']} is not in the pipeline"
    for key, value in group["settings"].items():
        if (now := run.settings.get(key)) != value:
            change = f"{json.dumps(now)}, where the lecture has {json.dumps(value)}"
            return NOT_CHECKED, f"{key} of {group['run']} is {change}"
    if run.origin == "stand-in":
        return NOT_CHECKED, f"data/raw/ lacks {claim['needs']}"
    if "computed" not in ours:
        return FAILED, "the pipeline did not compute it"
    if "inside_central" in claim:
        low, high = np.asarray(ours["interval"], dtype=float)
        if np.all((low <= claim["value"]) & (claim["value"] <= high)):
            return CONSISTENT, ""
        return FAILED, f"it lies outside the central {claim['inside_central']:.1%} of replications"
    if _matches(ours["computed"], claim["value"], claim.get("abs_tol", 0), claim.get("rel_tol", 0)):
        return REPRODUCED, ""
    return FAILED, "the values differ"


def _matches(ours: Any, theirs: Any, absolute: float, relative: float) -> bool:
    if isinstance(theirs, dict):
        if not isinstance(ours, dict) or ours.keys() != theirs.keys():
            return False
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list):
        return (
            isinstance(ours, list)
            and len(ours) == len(theirs)
            and all(_matches(a, b, absolute, relative) for a, b in zip(ours, theirs, strict=True))
        )
    if isinstance(theirs, float) and isinstance(ours, int | float):
        return abs(ours - theirs) <= absolute + relative * abs(theirs)
    return bool(ours == theirs)
