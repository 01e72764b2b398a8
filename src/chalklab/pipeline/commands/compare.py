"""`chalklab compare`"""

from pathlib import Path
from typing import Any

from chalklab.data.cells import fold_name
from chalklab.data.dataset import Dataset
from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source
from chalklab.data.tables import kinds, read_table
from chalklab.evaluation.comparison.settings import ComparisonSettings
from chalklab.files import digest_path
from chalklab.pipeline.commands.options import picked
from chalklab.pipeline.compare import compare
from chalklab.pipeline.output_folder import check_folder
from chalklab.pipeline.project import Project
from chalklab.tracking.publishing import publish


def main(path: Path, out: Path, test: Path | None, **options: Any) -> None:
    settings, source = picked(ComparisonSettings, options), picked(Source, options)
    settings.check_settings()
    check_folder(out)
    dataset = read_dataset(path, source, settings.target)
    held_out = _read_test(test, source, settings.target, dataset) if test else None
    name = path.resolve().name
    about = {"path": name, "digest": digest_path(path)} | source.given()
    if test:
        about |= {"test": test.resolve().name, "test_digest": digest_path(test)}
    record = compare(dataset, settings, out, name=name, test=held_out, source=about)
    project = Project.around(Path.cwd())
    publish([record], project.root if project else Path.cwd())


def _read_test(path: Path, source: Source, target: str | None, training: Dataset) -> Dataset:
    """Read a table's columns as the kinds they have in training, whatever they look like alone."""
    test = read_dataset(path, source, target)
    if "corpus" in (test.kind, training.kind):
        return test
    shared = set(map(fold_name, test.table)) - {fold_name(target or "")}
    like = {name: kind for name, kind in kinds(training.table).items() if fold_name(name) in shared}
    return read_table(path, source.read_options, target=target, like=like)
