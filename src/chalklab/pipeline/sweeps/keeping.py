"""Telling the user how to make a sweep's winner a setting of the pipeline."""

from typing import Any

import yaml

from chalklab.pipeline.composition import NO_EXPERIMENT, Composer, nest
from chalklab.pipeline.sweeps.points import Point


def how_to_keep(composer: Composer, point: Point, in_pipeline: bool) -> str:
    settings = point.settings
    assert settings is not None
    values = {
        key: value
        for key, value in point.overrides.items()
        if key.partition(".")[0] in ("data", "model", "text") and "." in key
    }
    experiment = settings.experiment
    if in_pipeline and experiment != NO_EXPERIMENT:
        own, _ = composer.settings({"experiment": experiment})
        if (own.data_name, own.model_name) == (settings.data_name, settings.model_name):
            return _as_edits(composer, experiment, settings.variant, values)
    return _as_new_experiment(composer, point)


def _as_edits(
    composer: Composer, experiment: str, variant: str | None, values: dict[str, Any]
) -> str:
    own_file = f"conf/experiment/{experiment}.yaml"
    if not values:
        return f"The pipeline has these settings already, as {experiment}."
    if variant is not None:
        edits = {own_file: {"variants": {variant: nest(values)}}}
    else:  # a key may be set in one place only
        taken = composer.set_by(experiment)
        edits = {
            "params.yaml": nest(
                {f"{experiment}.{k}": v for k, v in values.items() if k not in taken}
            ),
            own_file: nest({key: value for key, value in values.items() if key in taken}),
        }
    parts = [f"In {file}:\n{_yaml(tree)}" for file, tree in edits.items() if tree]
    return "\n".join(["To keep the winner, set this and run `dvc repro`.", *parts])


def _as_new_experiment(composer: Composer, point: Point) -> str:
    settings = point.settings
    assert settings is not None
    choices = {"data": settings.data_name, "model": settings.model_name}
    plain = composer.settings(choices)[0].flat()
    changed = {k: v for k, v in settings.flat().items() if k != "seed" and plain.get(k) != v}
    defaults = {"defaults": [{f"override /{group}": name} for group, name in choices.items()]}
    return "\n".join(
        [
            "To keep the winner, save this as conf/experiment/winner.yaml:",
            "    # @package _global_",
            _yaml(defaults | nest(changed)),
            f"Then, in conf/pipeline.yaml, have `mine` under chapters and `{settings.data_name}` "
            "under datasets, add this under experiments, and run `dvc repro`:",
            f"    winner: {{chapter: mine, dataset: {settings.data_name}}}",
        ]
    )


def _yaml(tree: dict[str, Any]) -> str:
    text = yaml.safe_dump(tree, sort_keys=False, allow_unicode=True)
    return "\n".join(f"    {line}" for line in text.splitlines())
