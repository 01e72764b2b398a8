"""Copying finished results from build/ to reports/.

DVC deletes or restores an output folder whole, with whatever a user put there. So the folders that
it owns are all in build/, and those in reports/ are copies.
"""

from chalklab.pipeline.layout import Layout
from chalklab.pipeline.output_folder import mirror
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import comparison_folder, comparison_report


def export_comparison(project: Project, name: str) -> None:
    mirror(comparison_folder(project, name), comparison_report(project, name))


def export_site(project: Project) -> None:
    mirror(project.site, project.reports / project.site.name)


def export_reports(project: Project) -> None:
    for name in Layout.configured(project).comparisons:
        export_comparison(project, name)
    for folder in (project.figures, project.scores):
        mirror(folder, project.reports / folder.name, adopt=True)
    export_site(project)
