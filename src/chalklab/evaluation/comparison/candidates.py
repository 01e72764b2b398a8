"""From model configs to the candidates that suit a problem."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from chalklab.data.wording import listed
from chalklab.errors import ChalklabError, SettingError, naming
from chalklab.evaluation import limits
from chalklab.evaluation.comparison.blend import BLEND
from chalklab.evaluation.estimators import COMPARE, INPUT, build, check_estimator, instantiate
from chalklab.evaluation.fitting import Candidate, baseline_for
from chalklab.evaluation.inputs import INPUTS, Inputs, input_of
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE
from chalklab.models.base import Estimator
from chalklab.models.losses import LOSSES
from chalklab.models.mention_search import name_of
from chalklab.models.weights import takes_weights
from chalklab.rules import NONE, check, one_of, whole
from chalklab.schemas import structured

DEFAULT = "default"  # in a list of models, all the usual ones
NAMING_FRACTION, NAMING_ROWS = 0.5, 100
GENERAL_FEATURES = 100  # a model that takes fewer, such as a spline, is absent from most tables


@dataclass
class Condition:
    """A kind of problem that a model suits, and what it does differently there."""

    max_features: int | None = None
    max_classes: int | None = None
    has_text: bool | None = None
    only_text: bool | None = None
    names_labels: bool | None = None  # most texts mention their own label
    metric: str | None = None  # the one that decides
    losses: list[str] | None = None  # of which the target must call for one
    grid: dict[str, list[Any]] = field(default_factory=dict)
    sample: int | None = None


@dataclass
class Entry:
    """The `compare` section of a model's file. docs/configuration.md explains each key."""

    name: str | None = None
    title: str | None = None
    default: bool = True  # whether it runs without being named
    order: int = 50  # of models that tie, the lowest wins
    input: str | None = None
    grid: dict[str, list[Any]] = field(default_factory=dict)
    sample: int | None = None
    tuned_by: str | None = None
    balance: bool | None = None
    readable: bool | None = None  # by default, whether the estimator is one of Chalklab's
    preferred: bool = False  # among models that tie within a standard error
    blend: bool = False  # whether it is a member of the blend
    suits: list[Condition] = field(default_factory=lambda: [Condition()])

    def check_settings(self) -> None:
        check("input", self.input, one_of(*INPUTS, None))
        deciding = one_of(*(name for name, metric in METRICS.items() if metric.loss), None)
        check("tuned_by", self.tuned_by, deciding)
        for case in self.suits:
            check("suits.metric", case.metric, deciding)
            for loss in case.losses or ():
                check("suits.losses", loss, one_of(*LOSSES))
        if self.name is not None and not self.name.replace("-", "_").isidentifier():
            raise SettingError("name", "takes letters, digits, _ and -")
        parts: list[Entry | Condition] = [self, *self.suits]
        for part in parts:
            check("sample", part.sample, whole(2) | NONE)
            if not all(part.grid.values()):
                raise SettingError("grid", "needs at least one value for each key")


class _Unsuitable(NamedTuple):
    why: str
    is_surprising: bool = False  # so that it gets a note even if nobody asked for the model


def entry_of(config: Mapping[str, Any]) -> Entry:
    with naming(f"{COMPARE}."):
        section = config.get(COMPARE) or {}
        if not isinstance(section, Mapping):
            raise SettingError("default", f"is the key to set: `{COMPARE}` must hold settings")
        return structured(Entry, section)


def candidates_for(
    problem: Problem, configs: Mapping[str, Any]
) -> tuple[list[Candidate], dict[str, str]]:
    """Return the baseline and each model that suits, and why others could not even be built."""
    inputs, notes = Inputs(problem), problem.findings.notes
    entries = {file: entry_of(config) for file, config in configs.items()}
    suitable, unsuitable, failures = {}, {}, {}
    for file, entry in sorted(entries.items(), key=lambda pair: (pair[1].order, pair[0])):
        name = entry.name or file
        try:
            found = _candidate(name, configs[file], entry, inputs)
        except SettingError as error:
            failures[name] = f"{file}: {error}"
            continue
        if isinstance(found, _Unsuitable):
            if found.is_surprising or name not in unsuitable:  # files may share a name
                unsuitable[name] = found
        elif name in suitable or name in (BASELINE, BLEND, "best"):
            failures[file] = f"the name {name!r} is taken"
        else:
            suitable[name] = found

    asked = getattr(problem.settings, "models", ())
    left_out: dict[str, list[str]] = {}  # by the reason
    for name, (why, is_surprising) in unsuitable.items():
        if name not in suitable and (name in asked or is_surprising):
            left_out.setdefault(why, []).append(name)
    for why, names in left_out.items():
        why = re.sub("^it ", "each ", why) if len(names) > 1 else why
        notes.append(f"Left out {listed(names)}: {why}.")
    if not suitable and not failures:
        reasons = "".join(f" {name}: {each.why}." for name, each in list(unsuitable.items())[:3])
        raise ChalklabError(f"None of the models suits this {problem.settings.task}.{reasons}")
    candidates = [baseline_for(problem, inputs.sparse), *suitable.values()]
    notes += filter(None, dict.fromkeys(each.encoding.note for each in candidates[1:]))
    _note_samples(problem, candidates)
    return candidates, failures


def _candidate(
    name: str, config: Mapping[str, Any], entry: Entry, inputs: Inputs
) -> Candidate | _Unsuitable:
    """Return the candidate, or why it does not suit."""
    problem = inputs.problem
    declared = entry.input or config.get(INPUT)
    case = next((each for each in entry.suits if _holds(each, inputs, declared)), None)
    excess = "" if case else _excess(entry, inputs, declared)
    if not case and not excess:
        return _Unsuitable("the table meets none of the conditions under `suits` in its file")
    estimator = build(config, problem.settings.seed)
    if not problem.task.suits(estimator):
        return _Unsuitable(f"it is not made for {problem.settings.task}")
    if case is None:
        return _Unsuitable(excess, is_surprising=True)
    has_probabilities = hasattr(estimator, "predict_proba")
    if (problem.metric.needs_probabilities or problem.settings.cost) and not has_probabilities:
        return _Unsuitable("the metric needs probabilities", is_surprising=True)
    if problem.takes_weights and not takes_weights(estimator):
        return _Unsuitable(
            "it takes no row weights, which a weight or an exposure needs", is_surprising=True
        )
    form = declared or input_of(estimator) or "dense"
    check(INPUT, form, one_of(*INPUTS))
    if (encoding := getattr(inputs, form)) is None:
        why = "it reads no free text" if inputs.texts else "it reads free text, and there is none"
        return _Unsuitable(why)

    choices = instantiate(entry.grid | case.grid) if entry.grid or case.grid else {}
    keys = sorted(choices)
    grid = [dict(zip(keys, each, strict=True)) for each in product(*(choices[k] for k in keys))]
    max_rows = min(filter(None, [case.sample or entry.sample, encoding.max_rows]), default=None)
    tuned_by = entry.tuned_by
    if tuned_by and not METRICS[tuned_by].applies_to(problem.task):
        raise SettingError(f"{COMPARE}.tuned_by", f"is no metric for these {problem.task.name}")
    title = entry.title or name
    readable = isinstance(estimator, Estimator) if entry.readable is None else entry.readable
    candidate = Candidate(
        name, title, estimator, encoding, grid, max_rows, tuned_by, form, readable, entry.preferred
    )
    _check_grid(candidate)
    # A list of models means just those. And a mean of medians is no median.
    asked = getattr(problem.settings, "models", ())
    blends = (not asked or DEFAULT in asked) and problem.task.loss != "absolute_error"
    return replace(candidate, in_blend=entry.blend and blends).adapted(problem, entry.balance)


def _check_grid(candidate: Candidate) -> None:
    for setting in candidate.grid:
        try:
            model = candidate.build(setting)
        except ValueError as error:
            raise SettingError(f"{COMPARE}.grid", f"is refused: {error}") from None
        check_estimator(model)


def _excess(entry: Entry, inputs: Inputs, form: str | None) -> str:
    """Say so if only the table's size keeps out a model that is meant for most tables."""
    for case in entry.suits:
        is_general = (case.max_features or GENERAL_FEATURES) >= GENERAL_FEATURES
        if is_general and _holds(replace(case, max_features=None, max_classes=None), inputs, form):
            if case.max_features and (width := inputs.width_of(form)) > case.max_features:
                return f"the table makes {width:,} features, over {case.max_features:,}"
            return f"the target has {inputs.problem.task.outputs} classes, over {case.max_classes}"
    return ""


def _holds(case: Condition, inputs: Inputs, form: str | None) -> bool:
    return (
        case.metric in (None, inputs.problem.settings.metric)
        and (case.losses is None or inputs.problem.task.loss in case.losses)
        and case.has_text in (None, bool(inputs.texts))
        and case.only_text in (None, inputs.only_text)
        and (case.max_features is None or inputs.width_of(form) <= case.max_features)
        and (case.max_classes is None or inputs.problem.task.outputs <= case.max_classes)
        and (case.names_labels is None or case.names_labels == _names_its_labels(inputs))
    )


def _names_its_labels(inputs: Inputs) -> bool:
    """Return whether most training texts mention their own label, as contracts do their law."""
    problem = inputs.problem
    if inputs.text is None or not problem.task.classifies:
        return False
    if not all(name_of(label)[:1].isalpha() for label in problem.classes):
        return False
    rows = problem.sample(problem.training, NAMING_ROWS)
    texts = problem.table[inputs.text.encoder.name].iloc[rows]
    pairs = zip(problem.targets(rows), texts, strict=True)
    named = [f" {name_of(label)} " in f" {name_of(text)} " for label, text in pairs]
    return bool(np.mean(named) >= NAMING_FRACTION)


def _note_samples(problem: Problem, candidates: list[Candidate]) -> None:
    rows, notes = problem.training_rows, problem.findings.notes
    for most in sorted({each.max_rows or rows for each in candidates}):
        titles = [each.title for each in candidates if each.max_rows == most]
        if most < rows:
            notes.append(
                f"Trained {listed(titles)} on a subsample of at most {most:,} of the {rows:,} rows."
            )
    if rows > limits.TUNING_ROWS:
        notes.append(f"Tuned on a subsample of at most {limits.TUNING_ROWS:,} training rows.")
