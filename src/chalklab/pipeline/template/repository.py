"""The git repository that DVC needs, made with DVC's own git library and no git program."""

from collections.abc import Iterable
from pathlib import Path

import pygit2

DEFAULT_AUTHOR = {"user.name": "Chalklab", "user.email": "chalklab@localhost"}
GLOBAL_CONFIGS = ["~/.config/git/config", "~/.gitconfig"]


def put_under_git(folder: Path, files: Iterable[str]) -> None:
    """Make a repository unless one holds the folder, and commit `files` if its own is empty.

    `dvc exp run` needs a commit to start from. A repository with a history is left to its owner.
    """
    folder = folder.resolve()
    repository = _holding(folder) or pygit2.init_repository(folder)
    if repository.head_is_unborn and folder.samefile(repository.workdir):
        for name in files:
            repository.index.add(name)
        repository.index.write()
        author, tree = _author(repository), repository.index.write_tree()
        repository.create_commit("HEAD", author, author, "Start a Chalklab project\n", tree, [])


def _holding(folder: Path) -> pygit2.Repository | None:
    """Return the repository that holds a folder and does not ignore it."""
    found = pygit2.discover_repository(folder)
    if found is None or (repository := pygit2.Repository(found)).is_bare:
        return None
    name = (folder / "dvc.yaml").relative_to(Path(repository.workdir).resolve()).as_posix()
    return None if repository.path_is_ignored(name) else repository


def _author(repository: pygit2.Repository) -> pygit2.Signature:
    """DVC's experiments are commits, so they need a name even where git was never given one."""
    config = repository.config
    missing = {key: value for key, value in DEFAULT_AUTHOR.items() if key not in config}
    for key, value in missing.items():
        config[key] = value
    for path in GLOBAL_CONFIGS if missing else []:  # so that a name given there later wins
        config.set_multivar("include.path", "^$", path)
    return repository.default_signature
