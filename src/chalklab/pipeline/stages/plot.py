"""Draw the figures that changed, and write the files behind `dvc metrics` and `dvc plots`."""

import json
from pathlib import Path
from typing import Any

from chalklab.figures.chart import Figure
from chalklab.figures.theme import Theme
from chalklab.files import (
    digest_of,
    digest_path,
    files_below,
    read_json,
    remove,
    write_bytes,
    write_json,
)
from chalklab.forks import map_forked, usable_processes
from chalklab.pipeline.exports import export_reports
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.output_folder import MANIFEST
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import FIGURES
from chalklab.pipeline.summaries import write_summaries


def main(project: Project) -> None:
    _draw_changed(project)
    write_summaries(project)
    export_reports(project)


def _draw_changed(project: Project) -> None:
    folder = project.figures
    descriptions = dict(
        line.split("\t", 1)
        for chapter in Layout.configured(project).chapters
        for line in (project.results / chapter / FIGURES).read_text("utf-8").splitlines()
    )
    code = (project.build / "code" / "plot").read_text("utf-8")
    theme = read_json(project.config / "theme.json")
    wanted = {name: digest_of(code, theme, each) for name, each in descriptions.items()}
    drawn = folder / MANIFEST  # file name -> hashes of its description and of its bytes
    before = read_json(drawn)["files"] if drawn.exists() else {}
    present = {name: digest_path(folder / name) for name in files_below(folder) if name != MANIFEST}
    for name in present.keys() - wanted.keys():
        remove(folder / name)
    changed = [name for name in wanted if before.get(name) != [wanted[name], present.get(name)]]
    _draw({folder / name: descriptions[name] for name in changed}, Theme(**theme))
    present |= {name: digest_path(folder / name) for name in changed}
    write_json(drawn, {"files": {name: [wanted[name], present[name]] for name in sorted(wanted)}})
    if wanted:
        print(f"Drew {len(changed)} of {len(wanted)} figures.")


def _draw(descriptions: dict[Path, str], theme: Theme) -> None:
    if not (paths := list(descriptions)):
        return
    from chalklab.figures.drawing import draw  # matplotlib is slow to import

    def write(at: int) -> None:
        path, content = paths[at], json.loads(descriptions[paths[at]])
        if "svg" in content:  # a lecture drew it with matplotlib
            write_bytes(path, content["svg"].encode())
        else:
            kind: Any = path.suffix[1:]
            write_bytes(path, draw(Figure.from_plain(content), kind, theme))

    map_forked(write, len(paths), usable_processes())
