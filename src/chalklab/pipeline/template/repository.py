"""The git repository that DVC needs, made with DVC's own git library and no git program."""

from collections.abc import Iterable
from pathlib import Path

import pygit2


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
    try:
        return repository.default_signature
    except (KeyError, ValueError, pygit2.GitError):  # git has not been told the user's name
        return pygit2.Signature("Chalklab", "chalklab@localhost")
