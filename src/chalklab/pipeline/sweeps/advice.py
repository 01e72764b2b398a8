"""Telling the user how to make a sweep's winner a setting of the pipeline."""

from collections import defaultdict
from itertools import count
from typing import Any

import yaml

from chalklab.evaluation.settings import RunSettings
from chalklab.pipeline.composition import Composer
from chalklab.pipeline.config_files import nest
from chalklab.pipeline.layout import Layout

Edits = dict[str, dict[str, Any]]  # for each file, the values by dotted key
PIPELINE = "conf/pipeline.yaml"


def how_to_keep(composer: Composer, layout: Layout, winner: RunSettings) -> str:
    base = _in_pipeline(composer, layout, winner)
    plain = base or composer.settings({"data": winner.data_name, "model": winner.model_name})[0]
    before = plain.flat() | {"seed": winner.seed}  # a seed is never worth keeping
    changed = {k: v for k, v in winner.flat().items() if repr(before.get(k)) != repr(v)}
    if "comparison.metric" in changed:  # which then sets the threshold
        changed["validation.metric"] = changed["comparison.metric"]
    changed = {k: v for k, v in changed.items() if not k.startswith("comparison.")}
    source = {k.removeprefix("data."): changed.pop(k) for k in [*changed] if "data.source." in k}
    edits: Edits = defaultdict(dict, {f"conf/data/{winner.data_name}.yaml": source})
    steps = []
    if base is None:
        name = _free_name(composer)
        choices = [{"override /data": winner.data_name}, {"override /model": winner.model_name}]
        content = "    # @package _global_\n" + _yaml({"defaults": choices} | changed)
        steps.append(f"Save this as conf/experiment/{name}.yaml:\n{content}")
        edits[PIPELINE] = _placement(layout, name, winner.data_name)
    else:
        own_file = f"conf/experiment/{base.experiment}.yaml"
        taken = composer.set_by(base.experiment)
        for key, value in changed.items():
            if base.variant is not None:
                edits[own_file][f"variants.{base.variant}.{key}"] = value
            elif key in taken:
                edits[own_file][key] = value
            else:
                edits["params.yaml"][f"{base.experiment}.{key}"] = value
    steps += [f"Set these keys in {file}:\n{_yaml(keys)}" for file, keys in edits.items() if keys]
    if not steps:
        return f"The pipeline has the winner's settings already, as {winner.name}."
    return "\n".join(["To keep the winner, do this and run `dvc repro`.", *steps])


def _in_pipeline(composer: Composer, layout: Layout, winner: RunSettings) -> RunSettings | None:
    """Return the pipeline's run that the winner varies, if it has one of that data and model."""
    if winner.experiment not in layout.experiments:
        return None
    own, _ = composer.settings({"experiment": winner.experiment, "variant": winner.variant})
    same = (own.data_name, own.model_name) == (winner.data_name, winner.model_name)
    return own if same else None


def _free_name(composer: Composer) -> str:
    names = ("winner" if number == 1 else f"winner_{number}" for number in count(1))
    return next(name for name in names if name not in composer.options("experiment"))


def _placement(layout: Layout, name: str, dataset: str) -> dict[str, Any]:
    lists = {"datasets": (layout.datasets, dataset), "chapters": (layout.chapters, "mine")}
    longer = {key: [*have, needed] for key, (have, needed) in lists.items() if needed not in have}
    return longer | {f"experiments.{name}": {"chapter": "mine", "dataset": dataset}}


def _yaml(values: dict[str, Any]) -> str:
    text = yaml.safe_dump(nest(values), sort_keys=False, allow_unicode=True)
    return "\n".join(f"    {line}" for line in text.splitlines())
