"""Draw the figures that changed, and write the files behind `dvc metrics` and `dvc plots`."""

import json
from collections import defaultdict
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

BATCH = 10  # figures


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
    if not descriptions:
        return
    from chalklab.figures.drawing import draw, layout_of  # matplotlib is slow to import

    by_layout: dict[object, dict[Path, Figure]] = defaultdict(dict)
    for path, description in descriptions.items():
        if "svg" in (content := json.loads(description)):  # a lecture drew it with matplotlib
            write_bytes(path, content["svg"].encode())
        else:
            figure = Figure.from_plain(content)
            by_layout[layout_of(figure)][path] = figure
    # A batch is drawn by one process, which lays it out once. It is kept short to share the work.
    groups = [[*each.items()] for each in by_layout.values()]
    batches = [each[at : at + BATCH] for each in groups for at in range(0, len(each), BATCH)]
    batches.sort(key=len, reverse=True)

    def write(batch: list[tuple[Path, Figure]]) -> None:
        for path, figure in batch:
            kind: Any = path.suffix[1:]
            write_bytes(path, draw(figure, kind, theme))

    map_forked(write, batches, usable_processes())
