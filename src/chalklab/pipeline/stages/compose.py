"""Have Hydra compose conf/. It is slow, and apart so that an edit to params.yaml skips it."""

from contextlib import suppress

import hydra

from chalklab.errors import ChalklabError
from chalklab.pipeline.composition import composed, read_layout
from chalklab.pipeline.config_files import save_settings
from chalklab.pipeline.project import Project


def main(project: Project) -> None:
    layout, found = read_layout(project), {}
    choices = [f"data={name}" for name in layout.datasets]
    choices += [f"experiment={name}" for name in layout.experiments]
    with hydra.initialize_config_dir(str(project.conf), version_base="1.3"):
        for choice in choices:
            with suppress(ChalklabError):  # the configure stage meets it again, and names its cause
                found[choice] = composed(choice)
    save_settings(project.compositions, found)
