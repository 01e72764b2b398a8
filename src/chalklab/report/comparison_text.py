"""A comparison's scores as a table of text, and its summary for the terminal."""

import textwrap

from chalklab.data.wording import counted
from chalklab.evaluation.comparison.results import Comparison, Standing
from chalklab.evaluation.inference import written_p
from chalklab.evaluation.metrics import METRICS, TITLES
from chalklab.evaluation.settings import BASELINE

WIDTH = 100
_SYMBOLS = {"l2": "λ", "alpha": "α"}


def short_title(model: Standing) -> str:
    return model.title.removeprefix("the ")


def deciding_scores(found: Comparison) -> tuple[list[str], list[list[str]]]:
    """Return the columns and rows of the table that the verdict rests on."""
    metric = found.settings.metric
    columns = [
        "model",
        found.metric.title,
        "95% interval",
        "beats the baseline",
        "differs from the best",
    ]
    rows = []
    for model in found.verdict.standings:
        beats = _beats(found, model)
        against = f"{'no' if model.rivals_best else 'yes'} ({written_p(model.p_best)})"
        if model.name == BASELINE:
            against = _beats(found, found.verdict.best)
        rows.append(
            [
                short_title(model),
                METRICS[metric].written(model.scores[metric]),
                " to ".join(METRICS[metric].written(end) for end in model.interval),
                "–" if model.p_baseline is None else beats,
                "–" if model.p_best is None else against,
            ]
        )
    return columns, rows


def _beats(found: Comparison, model: Standing) -> str:
    answer = "yes" if model.is_ahead else f"in {TITLES[found.task.proper]}"
    return f"{answer if model.beats_baseline else 'no'} ({written_p(model.p_baseline)})"


def all_scores(found: Comparison) -> tuple[list[str], list[list[str]]]:
    standings = found.verdict.standings
    metrics = [name for name in TITLES if any(name in each.scores for each in standings)]
    rows = [
        [
            short_title(each),
            *(
                METRICS[name].written(each.scores[name]) if name in each.scores else "–"
                for name in metrics
            ),
            ", ".join(f"{_SYMBOLS.get(k, k)}\xa0=\xa0{_value(v)}" for k, v in each.setting.items())
            or "–",
        ]
        for each in standings
    ]
    return ["model", *(TITLES[name] for name in metrics), "saved with"], rows


def decision_rule(found: Comparison) -> str:
    """Say, of two classes, when the best model answers the positive one and how that went."""
    if found.positive is None:
        return ""
    words = [f"The positive class is {found.positive!r}."]
    if found.verdict.best.name == BASELINE:
        words.append("The baseline gives every row the same answer, so no threshold is in use.")
    elif found.threshold is not None:
        why = ""
        if costs := found.settings.costs:
            why = f", chosen on training rows for costs of {costs[0]:g} a miss and {costs[1]:g} a "
            why += "false alarm"
        elif found.threshold != 0.5:
            why = ", which weighs both classes equally (--cost MISS:ALARM sets another)"
        words.append(
            "The best model predicts it where its probability is above a threshold of "
            f"{100 * found.threshold:.3g}%{why}."
        )
    counts = found.by_class[found.positive]
    calls, rows, hits = counts["predicted"], counts["rows"], counts["hits"]
    weighted = "weighted " if found.settings.weight else ""
    rates = [
        f"{weighted}{key} {counts[key]:.1%}"
        for key in ("precision", "recall")
        if counts[key] is not None
    ]
    words.append(
        f"It caught {hits:,} of the {counted(rows, 'positive held-out row')}, with "
        f"{counted(calls - hits, 'false alarm')}{': ' if rates else ''}{', '.join(rates)}."
    )
    return " ".join(words)


def comparison_summary(found: Comparison) -> str:
    columns, rows = deciding_scores(found)
    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (columns, *rows)]
    verdict = " ".join([found.verdict.headline, *found.verdict.sentences])
    parts = [
        "\n".join(_wrapped(note, "- ") for note in found.findings.notes),
        "\n".join(table),
        _wrapped(verdict),
        *map(_wrapped, filter(None, [decision_rule(found)])),
        *(_wrapped(warning, "! ") for warning in found.findings.warnings),
    ]
    return "\n\n".join(parts)


def _value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _wrapped(text: str, mark: str = "") -> str:
    indents = {"initial_indent": mark, "subsequent_indent": " " * len(mark)}
    return textwrap.fill(text, WIDTH, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
