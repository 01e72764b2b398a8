"""Three-way merges of a project's files: the template's changes, on top of the user's edits."""

import io
import tempfile
from typing import Any

import pygit2
from pygit2.enums import FileMode
from ruamel.yaml import YAML, YAMLError

LISTS_OF_LINES = (".gitignore", ".dvcignore", ".gitattributes")
ABSENT = object()


def merge_file(name: str, base: str, user: str, new: str) -> tuple[str, list[str]]:
    """Return the merged text, and the places that both sides changed. There, the user's is kept."""
    if name.endswith(LISTS_OF_LINES):
        lines = _merge_lists(*(text.splitlines() for text in (base, user, new)))
        return "".join(f"{line}\n" for line in lines), []
    by_lines = _merge_lines(base, user, new)
    if name.endswith(".yaml"):
        try:
            return _merge_yaml(base, user, new, by_lines)
        except YAMLError:
            pass
    return (user, ["some lines"]) if by_lines is None else (by_lines, [])


def _merge_lines(base: str, user: str, new: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        store = pygit2.init_repository(folder, bare=True)
        blobs = (store.create_blob(text.encode()) for text in (base, user, new))
        ancestor, ours, theirs = (pygit2.IndexEntry("file", at, FileMode.BLOB) for at in blobs)
        merged = store.merge_file_from_index(ancestor, ours, theirs)
    return merged.contents if merged.automergeable else None


def _merge_yaml(base: str, user: str, new: str, by_lines: str | None) -> tuple[str, list[str]]:
    """Merge key by key, since git takes changes to neighbouring lines for a conflict."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    conflicts: list[str] = []
    merged = _merge_values(yaml.load(base), yaml.load(user), yaml.load(new), [], conflicts)
    for text in (by_lines, user):  # these keep more of the comments and spacing
        try:
            if text is not None and yaml.load(text) == merged:
                return text, conflicts
        except YAMLError:  # both sides added one key, in different places
            continue
    yaml.dump(merged, stream := io.StringIO())
    return stream.getvalue(), conflicts


def _merge_values(base: Any, user: Any, new: Any, keys: list[str], conflicts: list[str]) -> Any:
    """Change the user's mappings and lists in place, since their comments hang on them."""
    if new in (base, user):
        return user
    if isinstance(user, dict) and isinstance(new, dict):
        base = base if isinstance(base, dict) else {}
        for key in [*user, *(key for key in new if key not in user)]:
            sides = base.get(key, ABSENT), user.get(key, ABSENT), new.get(key, ABSENT)
            value = _merge_values(*sides, [*keys, str(key)], conflicts)
            if value is ABSENT:
                user.pop(key, None)
            elif value is not sides[1]:
                user[key] = value
        return user
    if user == base:
        return new
    if all(isinstance(side, list) for side in (base, user, new)):
        if keys == ["chapters"]:  # a new chapter goes with the one before it, as a lab does
            dropped = [item for item in base if item not in user]
            pairs = zip([None, *new], new, strict=False)
            new = [item for before, item in pairs if item in base or before not in dropped]
        items = _merge_lists(base, user, new)
        for position in reversed(range(len(user))):
            if user[position] not in items:
                del user[position]
        for position, item in enumerate(items):
            if user[position : position + 1] != [item]:
                user.insert(position, item)
        return user
    conflicts.append(".".join(keys) or "everything")
    return user


def _merge_lists(base: list[Any], user: list[Any], new: list[Any]) -> list[Any]:
    """Drop what the template dropped, and put each of its additions after the item before it."""
    merged = [item for item in user if item in new or item not in base]
    position = 0
    for item in new:
        if item in merged[position:]:
            position = merged.index(item, position) + 1
        elif item not in base and item not in merged:
            merged.insert(position, item)
            position += 1
    return merged
