"""Draw the figures that changed, and write the files behind `dvc metrics` and `dvc plots`."""

import json
import signal
from collections.abc import Iterable
from multiprocessing import Pool

from joblib import cpu_count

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
from chalklab.pipeline.exports import export_reports
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import FIGURES
from chalklab.pipeline.summaries import write_summaries

DRAWN = "drawn.json"  # file name -> hashes of its description and of its bytes
FEW_FIGURES = 12  # not worth starting processes for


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
    before = read_json(folder / DRAWN) if (folder / DRAWN).exists() else {}
    present = {name: digest_path(folder / name) for name in files_below(folder)}
    for name in present.keys() - wanted.keys():
        remove(folder / name)
    changed = [name for name in wanted if before.get(name) != [wanted[name], present.get(name)]]
    jobs = [(name, descriptions[name], Theme(**theme)) for name in changed]
    for name, picture in zip(changed, _draw_all(jobs), strict=True):
        write_bytes(folder / name, picture)
        present[name] = digest_path(folder / name)
    write_json(folder / DRAWN, {name: [wanted[name], present[name]] for name in sorted(wanted)})
    print(f"Drew {len(changed)} of {len(wanted)} figures.")


def _draw_all(jobs: list[tuple[str, str, Theme]]) -> Iterable[bytes]:
    if len(jobs) <= FEW_FIGURES:
        return map(_draw, jobs)
    first = _draw(jobs[0])  # loads matplotlib and its fonts once, for the workers to inherit
    with Pool(min(cpu_count(), 8), signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return [first, *pool.imap(_draw, jobs[1:], chunksize=2)]


def _draw(job: tuple[str, str, Theme]) -> bytes:
    from chalklab.figures.drawing import draw

    name, description, theme = job
    if "svg" in (content := json.loads(description)):  # a lecture drew it with matplotlib
        return str(content["svg"]).encode()
    return draw(Figure.from_plain(content), "png" if name.endswith("png") else "svg", theme)
