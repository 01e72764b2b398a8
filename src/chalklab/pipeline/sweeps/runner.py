"""A sweep from start to end: plan it, launch what is missing, report, and publish."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from tqdm import tqdm

from chalklab.errors import ChalklabError, one_line
from chalklab.files import PARTIAL_SUFFIX, remove
from chalklab.forks import map_forked, usable_processes
from chalklab.pipeline.composition import read_theme
from chalklab.pipeline.config_files import save_settings
from chalklab.pipeline.project import Project
from chalklab.pipeline.sweeps.command import REQUEST
from chalklab.pipeline.sweeps.outcome import report_point, report_sweep, show_points
from chalklab.pipeline.sweeps.points import Point, code_of, composed_points, parse_axes, plan_points
from chalklab.pipeline.sweeps.ranking import rank
from chalklab.pipeline.sweeps.records import run_record, sweep_record
from chalklab.pipeline.sweeps.worker import PLAN, failure_note, run_job
from chalklab.rules import enforce, whole

MAX_FORKED_BYTES = 30_000_000  # of a prepared dataset, since each fork loads its own copy


def run_sweep(sweeper: Any) -> None:
    enforce(sweeper, {"max_jobs": whole(1)})
    request = REQUEST.get()
    composer, project = request.composer, request.composer.project
    ready = dict(sweeper.params)
    if any(each.startswith("experiment=") for each in request.overrides):  # which brings its own
        ready = {key: value for key, value in ready.items() if key not in ("data", "model")}
    overrides = [*(f"{key}={value}" for key, value in ready.items()), *request.overrides]
    axes = parse_axes(overrides, OverridesParser.create(sweeper.hydra_context.config_loader))
    if request.shows:
        show_points(composed_points(composer, axes), request.package)
        return
    points = plan_points(composer, axes)
    _compute_missing(project, sweeper, points)
    _remove_leftovers(project)

    if len(points) == 1:
        report_point(project, points[0])
        request.publish([run_record(project, points[0])])
    else:
        rankings = rank(points)
        files = report_sweep(composer, axes, points, rankings)
        request.publish([sweep_record(project, axes, points, rankings, files)])
    if failed := sum(not point.done for point in points):
        raise ChalklabError(f"{failed} of {len(points)} points failed.")


def _compute_missing(project: Project, sweeper: Any, points: list[Point]) -> None:
    missing = {point.folder: point for point in points if point.folder and not point.done}
    if kept := sum(point.done for point in points):
        print(f"{kept} of {len(points)} points were computed before.")
    if not missing:
        return
    scratch = Path(sweeper.config.hydra.sweep.dir)
    tasks = [_task(project, point) for point in missing.values()]
    is_local = sweeper.config.hydra.launcher._target_.endswith(".BasicLauncher")
    count = min(sweeper.max_jobs, _processes(tasks) if is_local else len(tasks))
    jobs = [tasks[start::count] for start in range(count)]
    theme = vars(read_theme(project))
    save_settings(scratch / PLAN, {"project": str(project.root), "theme": theme, "jobs": jobs})
    lost = "its job ended early"
    try:
        with _progress(list(missing), scratch):
            if is_local:
                ends = map_forked(partial(run_job, scratch), range(count), count)
            else:
                launched = sweeper.launcher.launch([[f"+job={n}"] for n in range(count)], 0)
                ends = [job.return_value for job in launched]  # this raises whatever a job raised
        if disk_full := next(filter(None, ends), None):
            raise disk_full
    except OSError:
        raise
    except Exception as error:  # a worker was killed, or the cluster refused the job
        lost = one_line(error)
        print(f"A job did not finish. Its logs, if any, are in {scratch}.")
    finally:
        for pickled in scratch.rglob("*.pkl"):  # how submitit hands jobs over
            remove(pickled)
    for point in points:
        if point.folder and not point.done:
            note = failure_note(scratch, point.folder)
            point.error = note.read_text("utf-8") if note.exists() else lost
    if all(point.error != lost for point in points) and scratch.parent == project.outputs / "jobs":
        remove(scratch)


def _processes(tasks: list[dict[str, Any]]) -> int:
    largest = max(Path(task["data"]).stat().st_size for task in tasks)
    return 1 if largest > MAX_FORKED_BYTES else min(usable_processes(), len(tasks))


def _remove_leftovers(project: Project) -> None:
    """Delete what killed jobs left of points that are now done. Others may still be in work."""
    for leftover in project.outputs.glob(f"points/.*{PARTIAL_SUFFIX}"):
        if leftover.with_name(leftover.name.split(".")[1]).is_dir():
            shutil.rmtree(leftover, ignore_errors=True)


def _task(project: Project, point: Point) -> dict[str, Any]:
    assert point.settings is not None
    assert point.validation is not None
    return {
        "settings": asdict(point.settings),
        "folds": point.validation.folds,
        "code": code_of(project, point.settings),
        "data": str(point.data),
        "folder": str(point.folder),
    }


@contextmanager
def _progress(folders: Sequence[Path], scratch: Path) -> Iterator[None]:
    """Count results as they appear on disk, which works wherever the workers are."""
    finished = threading.Event()

    def watch() -> None:
        waiting, is_last_look = set(folders), False
        with tqdm(total=len(folders), unit="point", disable=len(folders) == 1 or None) as bar:
            while not is_last_look:
                is_last_look = finished.wait(0.5)
                ended = {at for at in waiting if at.is_dir() or failure_note(scratch, at).exists()}
                bar.update(len(ended))
                waiting -= ended

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
