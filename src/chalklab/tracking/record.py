"""A finished run, described without MLflow so that it can wait on disk."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chalklab.files import digest_of, digest_path


@dataclass
class RunRecord:
    """What MLflow shows of one run.

    Use the same names for every model: parameters such as `model` and `model.k`, metrics such as
    `validation.accuracy`, and the artifact `boundary.png`. Users' own text belongs in values,
    never in keys. `curves` maps a metric to (step, value) pairs.
    """

    experiment: str
    name: str
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    artifacts: dict[str, Path] = field(default_factory=dict)
    model: Path | None = None
    failed: bool = False
    children: list["RunRecord"] = field(default_factory=list)

    def key(self) -> str:
        """Return a hash of the content. A run that has it is never published a second time."""
        files = {**self.artifacts, **({"": self.model} if self.model else {})}
        digests = {name: digest_path(path) for name, path in files.items()}
        values = self.params, self.metrics, self.tags, self.curves, self.failed
        return digest_of(self.experiment, self.name, values, digests)
