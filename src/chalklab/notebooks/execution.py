"""Running a notebook's code cells once, in one kernel, through nbclient."""

import asyncio
import inspect
import logging
import os
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import IO, Any, cast

import nbformat
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete, DeadKernelError

from chalklab.notebooks import probe
from chalklab.notebooks.kernels import Execution, KernelStartError
from chalklab.notebooks.reading import clean_output
from chalklab.notebooks.runs import CellRecord, NotebookRun, error_of
from chalklab.processes import ProcessFamily

LIMITS = {  # on the outputs of one cell
    "text": (10**7, "printed characters"),
    "displayed": (10**8, "bytes of pictures and tables"),
    "displays": (10**4, "displayed values"),
}
START_TIMEOUT = 120  # seconds

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)  # each problem becomes a finding


def execute(execution: Execution, folder: Path, family: ProcessFamily) -> NotebookRun:
    """Return a record for each cell, up to one that ends the kernel. It needs its own thread."""
    # ZeroMQ cannot use the event loop that Windows has by default.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
        return loop.run(_execute(execution, folder, family))


async def _execute(execution: Execution, folder: Path, family: ProcessFamily) -> NotebookRun:
    client = _Client(execution)
    run: NotebookRun = []
    with tempfile.TemporaryFile() as log:
        try:
            await client.start(folder, family, log)
            for index in range(len(execution.sources)):
                run.append(await client.run_cell(index))
                if "stopped" in run[-1]:
                    break
        finally:
            family.end()
            await client.close()
    for record in run:  # only now, since a later cell can update a display
        record["outputs"] = [clean_output(each) for each in record["outputs"]]
    return run


class _OneKernel(KernelSpecManager):
    spec: KernelSpec

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return self.spec


class _Client(NotebookClient):
    def __init__(self, execution: Execution) -> None:
        specs = _OneKernel()
        specs.spec = execution.kernel
        self.manager = AsyncKernelManager(kernel_spec_manager=specs, log=_SILENT)
        cells = [{"cell_type": "code", "source": s, "metadata": {}} for s in execution.sources]
        super().__init__(
            nbformat.from_dict({"cells": cells, "metadata": {}}),
            km=self.manager,
            log=_SILENT,
            allow_errors=True,
            record_timing=False,
            iopub_timeout=10**6,  # `run_cell` has the one time limit
            on_cell_executed=self._keep_reply,
        )
        self.execution = execution
        self.reply: dict[str, Any] = {}
        self.sizes: Counter[str] = Counter()
        self.flooded = asyncio.Event()

    async def start(self, folder: Path, family: ProcessFamily, log: IO[bytes]) -> None:
        execution = self.execution
        environment = {**os.environ, **execution.environment, **family.environment}
        environment |= {"PYTHONHASHSEED": str(execution.seed), "PWD": str(folder)}
        environment.pop("MPLBACKEND", None)  # or no figure would be an output
        try:
            await self.async_start_new_kernel(
                cwd=str(folder), env=environment, stdout=subprocess.DEVNULL, stderr=log
            )
            await self._connect()
        except (OSError, RuntimeError) as error:
            log.seek(0)
            lines = log.read(10**5).decode(errors="replace").strip().splitlines() or [str(error)]
            raise KernelStartError(f"The kernel did not start: {lines[-1].strip()}") from None
        if execution.kernel.language.lower() == "python":
            start = f"Probe(shell, {execution.seed}, {execution.replicating})"
            code = f"{inspect.getsource(probe)}\n{start}\n"
            code += "hasten_clocks()" if execution.hastened else ""
            self._send(f"exec({code!r}, {{'shell': get_ipython()}})")

    async def run_cell(self, index: int) -> CellRecord:
        cell = self.nb.cells[index]
        cell.outputs, self.reply, self.sizes = [], {}, Counter()
        stopped = await self._run_within_limits(cell, index)
        payloads = {each["source"]: each for each in self.reply.get("payload", [])}
        report = payloads.get(probe.PAYLOAD, {})
        record: Any = {key: report[key] for key in ("line", "draws") if key in report}
        if stopped or "ask_exit" in payloads:
            return {"outputs": [], "stopped": stopped or "It shut the kernel down."}
        if self.reply.get("status") == "error" and not error_of(cell.outputs):  # a bad magic
            error = {key: self.reply.get(key) for key in ("ename", "evalue")}
            cell.outputs.append({"output_type": "error", **error})
        if values := self.execution.parameters.get(index):
            floats = "{'inf': float('inf'), 'nan': float('nan')}"
            self._send(f"globals().update(eval({repr(dict(values))!r}, {floats}))")
        return cast(CellRecord, record | {"outputs": cell.outputs})

    def output(self, outs: list[Any], msg: dict[str, Any], *where: Any, **named: Any) -> Any:
        content = msg["content"]
        if not outs or self.clear_before_next_output:
            self.sizes.clear()
        displayed = sum(len(str(each)) for each in content.get("data", {}).values())
        self.sizes.update(text=len(content.get("text", "")), displayed=displayed)
        self.sizes.update(displays=msg["msg_type"] != "stream")
        if any(self.sizes[kind] > limit for kind, (limit, _) in LIMITS.items()):
            self.flooded.set()
            raise CellExecutionComplete
        last = outs[-1] if outs and not self.clear_before_next_output else {}
        if "name" in content and last.get("name") == content["name"] and len(last["text"]) < 10**4:
            last["text"] += content["text"]  # far quicker than validating one more output
            return None
        return super().output(outs, msg, *where, **named)

    async def close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        if self.kc:
            self.kc.stop_channels()
        if self.manager.provisioner and self.manager.has_kernel:
            with suppress(OSError):  # in case a wrapper has hidden the family's mark
                await self.manager.provisioner.kill()
            await self.manager.provisioner.wait()
        await self.manager.cleanup_resources()

    async def _connect(self) -> None:
        """Return when outputs arrive. nbclient's own way then idles for 0.2 s, in every run."""
        self.kc = channels = self.manager.client()
        channels.start_channels(hb=False)
        channels.allow_stdin = False
        deadline = time.monotonic() + START_TIMEOUT
        while await self.manager.is_alive() and time.monotonic() < deadline:
            channels.kernel_info()
            with suppress(Empty):
                await channels.iopub_channel.get_msg(timeout=0.2)
                return
        raise RuntimeError("it ended, or gave no answer.")

    async def _run_within_limits(self, cell: Any, index: int) -> str:
        """Say why the cell had to be stopped, if it had."""
        timeout = self.execution.timeout
        running = asyncio.ensure_future(self.async_execute_cell(cell, index))
        flooded: asyncio.Future[Any] = asyncio.ensure_future(self.flooded.wait())
        await asyncio.wait([running, flooded], timeout=timeout, return_when="FIRST_COMPLETED")
        flooded.cancel()
        died = running.done() and isinstance(running.exception(), DeadKernelError)
        for kind, (limit, unit) in LIMITS.items():
            if self.sizes[kind] > limit:
                return f"It was stopped after a flood of output: more than {limit:,} {unit}."
        if died:
            return "The kernel died, as it does in a crash or when memory runs out."
        if not running.done():
            return f"It did not finish within the timeout of {timeout:g} s."
        running.result()
        return ""

    def _keep_reply(self, execute_reply: dict[str, Any], **_: Any) -> None:
        self.reply = execute_reply["content"]

    def _send(self, code: str) -> None:
        """Queue some code of ours, which leaves no output and no trace in the history."""
        if self.kc:
            self.kc.execute(code, silent=True, store_history=False, stop_on_error=False)
