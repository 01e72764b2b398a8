"""Apply params.yaml and check every setting, then write each later stage its own file."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import hydra

from chalklab.data.sources import Source
from chalklab.errors import ChalklabError, SettingError, naming
from chalklab.evaluation.settings import (
    SEED,
    ComparisonSettings,
    DataSettings,
    RunSettings,
)
from chalklab.files import remove, write_json
from chalklab.pipeline.composition import Composer, read_layout, read_theme
from chalklab.pipeline.config_files import load_settings, nest, save_settings
from chalklab.pipeline.fingerprints import model_digest
from chalklab.pipeline.fingerprints.inputs import source_files
from chalklab.pipeline.layout import NAME, Layout
from chalklab.pipeline.lectures import (
    NOTEBOOK,
    PROSE,
    builtin_of,
    datasets_digest,
    is_notebook,
    lecture_folders,
    lecture_of,
)
from chalklab.pipeline.model_files import model_configs
from chalklab.pipeline.output_folder import remove_exported
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.pipeline.results import PLACEHOLDER, comparison_record, comparison_report
from chalklab.rules import check
from chalklab.schemas import structured


def main(project: Project) -> None:
    layout = read_layout(project)
    _require_content(project, layout)
    is_composed = project.compositions.exists()
    composer = Composer(project, load_settings(project.compositions) if is_composed else None)
    with naming("params.yaml: "):
        check("seed", composer.seed, SEED)
    with hydra.initialize_config_dir(str(project.conf), version_base="1.3"):
        datasets = {name: _dataset(composer, name) for name in layout.datasets}
        experiments = {
            name: _runs(composer, name, place.dataset, datasets[place.dataset])
            for name, place in layout.experiments.items()
        }
    comparisons = {name: _comparison(composer, name, datasets[name]) for name in layout.comparisons}
    theme = asdict(read_theme(project))

    write_json(project.config / "pipeline.json", asdict(layout))
    write_json(project.config / "theme.json", theme)
    for name, data in datasets.items():
        with naming(f"conf/data/{name}.yaml: "):
            builtin = builtin_of(project, data.source.builtin)
        config: dict[str, Any] = {
            "source": asdict(data.source),
            "target": data.target,
            "seed": composer.seed if builtin else 0,
            "code": builtin and datasets_digest(project, builtin.folder),
        }
        write_json(project.config / "data" / f"{name}.json", config)
    for name, runs in experiments.items():
        config = {
            "chapter": layout.experiments[name].chapter,
            "runs": [asdict(run) for run in runs],
            "code": model_digest(project, [run.model for run in runs]),
        }
        save_settings(project.config / "experiments" / f"{name}.yaml", config)
    for name in layout.chapters:
        if is_notebook(project, name):
            parameters = composer.notebook_parameters(name)
            config = {"parameters": parameters, "cell_timeout": layout.cell_timeout}
        else:
            config = {"experiments": layout.experiments_of(name), "theme": theme}
        save_settings(
            project.config / "chapters" / f"{name}.yaml", config | {"seed": composer.seed}
        )
    for name, comparison in comparisons.items():
        with naming(f"comparing {name}: "):
            models = model_configs(project, comparison.models, comparison.seed)
        config = {
            "settings": asdict(comparison),
            "models": models,
            "theme": theme,
            "code": model_digest(project, models),
        }
        save_settings(project.config / "comparisons" / f"{name}.yaml", config)

    overview = {run.name: _overview(run) for runs in experiments.values() for run in runs}
    overview |= {f"compare.{name}": asdict(settings) for name, settings in comparisons.items()}
    write_json(project.reports / "settings.json", overview)
    _remove_leftovers(project, layout)


def _require_content(project: Project, layout: Layout) -> None:
    shipped = [folder.name for folder in lecture_folders(Project(TEMPLATE))]
    lectures = lecture_folders(project)
    unlisted = [at for at in lectures if at.name not in layout.chapters + shipped]
    for chapter in layout.chapters:
        folder, experiments = lecture_of(project, chapter), layout.experiments_of(chapter)
        if is_notebook(project, chapter) and (project.lectures / chapter / PROSE).exists():
            raise ChalklabError(f"lectures/{chapter}/ has both {PROSE} and {NOTEBOOK}. Keep one.")
        if is_notebook(project, chapter) and experiments:
            raise ChalklabError(
                f"conf/pipeline.yaml puts the experiment {experiments[0]} in {chapter}, which is a "
                "notebook. Give it a chapter of its own."
            )
        if folder in lectures:
            continue
        missing = f"conf/pipeline.yaml lists the chapter {chapter}, but lectures/{chapter}/"
        if folder:
            raise ChalklabError(f"{missing} has no {PROSE} or {NOTEBOOK}.")
        # Without a folder a chapter is a group of experiments, unless its lecture was renamed.
        for other in unlisted:
            if not experiments or _mentions(other, experiments):
                raise ChalklabError(
                    f"{missing} does not exist, and lectures/{other.name}/ is not listed. "
                    f"If the lecture was renamed, write {other.name} for {chapter} in that file."
                )
        if not experiments:
            raise ChalklabError(f"{missing} does not exist, and no experiment is in it.")
    for other in unlisted:
        print(f"lectures/{other.name}/ is left out, since conf/pipeline.yaml does not list it.")


def _mentions(folder: Path, names: list[str]) -> bool:
    files = (folder / n for n in source_files(folder) if n.endswith((".py", ".yaml", ".md")))
    words = {word for file in files for word in NAME.findall(file.read_text("utf-8", "replace"))}
    return not words.isdisjoint(names)


def _dataset(composer: Composer, name: str) -> DataSettings:
    data = composer.data(name)
    with naming(f"conf/data/{name}.yaml: "):
        _require_raw(data.source)
    return data


def _require_raw(source: Source) -> None:
    path = Path(source.path or "")
    if path.is_absolute() or ".." in path.parts:
        raise SettingError("source.path", "must be inside data/raw/, where DVC notices changes")


def _runs(composer: Composer, name: str, dataset: str, data: DataSettings) -> list[RunSettings]:
    """Return an experiment's settings, then those of each of its variants."""
    runs = []
    with naming(f"experiment {name}: "):
        for variant in [None, *composer.variants(name)]:
            if variant is not None and not NAME.fullmatch(str(variant)):
                raise SettingError("variants", f"has {variant!r}; use letters, digits, _ and -")
            run, _ = composer.settings({"experiment": name, "variant": variant})
            if run.data_name != dataset:
                raise SettingError(
                    "data", f"is {run.data_name}, but conf/pipeline.yaml says {dataset}"
                )
            if run.data.source != data.source:
                raise SettingError("data.source", f"belongs in conf/data/{dataset}.yaml")
            if run.seed != composer.seed:
                raise SettingError("seed", "belongs at the top of params.yaml")
            runs.append(run)
    return runs


def _comparison(composer: Composer, name: str, data: DataSettings) -> ComparisonSettings:
    with naming(f"conf/comparison/{name}.yaml: "):
        given = composer.comparison(name)
        for key, home in {"target": f"conf/data/{name}.yaml", "seed": "params.yaml"}.items():
            if key in given:
                raise SettingError(key, f"belongs in {home}")
        settings = structured(ComparisonSettings, given)
    return replace(settings, target=data.target, seed=composer.seed, **data.for_guards)


def _overview(run: RunSettings) -> dict[str, Any]:
    """Return a run's settings in the shape that `dvc params diff` prints well."""
    flat = run.flat()
    return nest({"data.name": flat.pop("data"), "model.name": flat.pop("model")} | flat)


def _remove_leftovers(project: Project, layout: Layout) -> None:
    """Delete the outputs of stages that no longer exist, which DVC would leave."""
    comparisons = layout.comparisons
    # Only what a stage made: `chalklab compare --out` may have written beside it.
    for made in project.results.glob("comparisons/*"):
        if made.name not in comparisons:
            remove_exported(comparison_report(project, made.name))
    wanted = {
        "build/data/*": [project.dataset(name) for name in layout.datasets],
        "build/models/*": [project.build / "models" / name for name in layout.chapters],
        "build/models/*/*": [
            project.models(at.chapter, name) for name, at in layout.experiments.items()
        ],
        "build/results/*": [project.results / name for name in [*layout.chapters, "comparisons"]],
        "build/results/comparisons/*": [
            comparison_record(project, name).parent for name in comparisons
        ],
    }
    for pattern, paths in wanted.items():
        for path in set(project.root.glob(pattern)).difference(paths):
            if path.name != PLACEHOLDER:
                remove(path)
