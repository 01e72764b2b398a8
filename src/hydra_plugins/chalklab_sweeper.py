"""The sweeper behind `chalklab run`. Hydra accepts plugins from this namespace alone."""

from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper


class ChalklabSweeper(Sweeper):
    """Like Hydra's basic sweeper, but it skips finished points and outlives failing ones."""

    def __init__(self, params: dict[str, str] | None, max_jobs: int) -> None:
        self.params = params or {}
        self.max_jobs = max_jobs

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self.hydra_context = hydra_context
        self.config = config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        # Every Hydra program imports every plugin, so Chalklab loads only now.
        from chalklab.pipeline.sweeps.runner import run_sweep

        run_sweep(self)
