"""`chalklab compare`"""

from pathlib import Path
from typing import Any

from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source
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
    held_out = read_dataset(test, source, settings.target) if test else None
    name = path.resolve().name
    about = {"path": name, "digest": digest_path(path)} | source.given()
    if test:
        about |= {"test": test.resolve().name, "test_digest": digest_path(test)}
    record = compare(dataset, settings, out, name=name, test=held_out, source=about)
    project = Project.around(Path.cwd())
    publish([record], project.root if project else Path.cwd())
