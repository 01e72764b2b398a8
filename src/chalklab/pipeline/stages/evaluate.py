"""Run a chapter: its notebook, or else its trained models and its lecture's results.py."""

from chalklab.files import replacing
from chalklab.pipeline.config_files import load_settings
from chalklab.pipeline.lectures import is_notebook
from chalklab.pipeline.project import Project


def main(project: Project, chapter: str) -> None:
    config = load_settings(project.config / "chapters" / f"{chapter}.yaml")
    # Each kind needs slow libraries that the other does not.
    if is_notebook(project, chapter):
        from chalklab.pipeline.notebook_results import write_results
    else:
        from chalklab.pipeline.chapter_results import write_results
    with replacing(project.results / chapter) as folder:
        write_results(project, chapter, config, folder)
