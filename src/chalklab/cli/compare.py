"""`chalklab compare`"""

from functools import partial
from pathlib import Path
from typing import Any

from chalklab.cli.options import comparison_options
from chalklab.data.corpora import is_corpus
from chalklab.data.dataset import Dataset, kinds
from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source
from chalklab.data.tables import read_table
from chalklab.errors import SettingError
from chalklab.files import digest_path
from chalklab.pipeline.compare import compare
from chalklab.pipeline.output_folder import check_folder
from chalklab.pipeline.project import Project
from chalklab.spelling import canonical_name
from chalklab.tracking.publishing import publish


def main(path: Path, out: Path, test: Path | None, **options: Any) -> None:
    settings, source = comparison_options(options)
    check_folder(out)
    if any(out.resolve().is_relative_to(each.resolve()) for each in filter(None, (path, test))):
        raise SettingError("out", "is inside the data, where it would pass for a class next time")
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
    if training.kind == "corpus" or is_corpus(path) or not path.exists():
        return read_dataset(path, source, target)
    read = partial(read_table, path, source.read_options, target=target, dialect=training.dialect)
    shared = set(map(canonical_name, read(like={}).table)) - {canonical_name(target or "")}
    return read(
        like={n: kind for n, kind in kinds(training.table).items() if canonical_name(n) in shared}
    )
