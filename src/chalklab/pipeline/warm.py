"""Loading the libraries once for a whole `dvc repro`.

Importing scikit-learn takes longer than most stages' work. So an early stage leaves a process
that has the libraries loaded, and each stage runs in a fresh fork of that. Stages still share no
state, and the process ends with DVC. `CHALKLAB_WARM=0` turns this off.
"""

import os
import select
import signal
import socket
import struct
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from chalklab.errors import ChalklabError

Command = Callable[[list[str]], int]

# In the order that they are needed. The first group loads at once, and the rest while stages run.
GROUPS = [
    ["chalklab.cli.parser", "chalklab.cli.stage", ".configure", ".prepare"],
    [".train", "pyarrow.parquet", "sklearn.feature_extraction.text", "..chapter_results"],
    [f"chalklab.models.{name}" for name in ("naive_bayes", "knn", "logistic", "linear")],
    [".plot", "chalklab.figures.drawing", "sklearn.decomposition"],
    [".check", ".book"],
    [".publish", "chalklab.tracking.writer", "mlflow.store.tracking.sqlalchemy_store"],
    # Last, since a changed setting needs all of the above and not this.
    ["chalklab.notebooks.execution", "..notebook_results"],
]
# These need no slow library, so that an edit to prose, or to nothing, starts no warm process.
LIGHT_STAGES = {"fingerprint", "check", "book", "publish"}
IDLE_SECONDS = 30
CLEAN_UP_SECONDS = 2  # for an interrupted stage to end its kernels and delete its scratch files


def run_stage(command: Command, arguments: list[str]) -> int:
    """Return the exit status of `command(arguments)`, run in a warm fork where that is possible."""
    under_dvc = "DVC_STAGE" in os.environ and os.environ.get("CHALKLAB_WARM") != "0"
    if sys.platform != "linux" or not under_dvc:  # elsewhere, system libraries break in a fork
        return command(arguments)
    dvc = _dvc_process()
    environment = sorted(each for each in os.environ.items() if each[0] != "DVC_STAGE")
    setting = ascii([Path.cwd(), sys.executable, environment]).encode()
    address = f"\0chalklab-{dvc}-{zlib.crc32(setting)}"
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address) != 0:
            if not LIGHT_STAGES.isdisjoint(arguments[1:2]):
                return command(arguments)
            _start(address, dvc, command)
            connection.connect(address)
        if not _is_same_user(connection):
            return command(arguments)
        socket.send_fds(connection, ["\0".join(arguments).encode()], [1, 2])
        if not (status := connection.recv(1)):
            raise ChalklabError("The stage was killed before it finished. Is memory short?")
        return status[0]


def _dvc_process() -> int:
    """Return the id of DVC, which may have a shell between itself and this stage."""
    mark = os.fsencode(f"DVC_STAGE={os.environ['DVC_STAGE']}")
    process = os.getppid()
    with suppress(OSError):
        while mark in Path(f"/proc/{process}/environ").read_bytes().split(b"\0"):
            process = int(Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return process


def _start(address: str, dvc: int, command: Command) -> None:
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        listener.setblocking(False)  # two processes may be about to accept one stage
        if os.fork() == 0:
            try:
                _keep_warm(listener, dvc, command)
            finally:
                os._exit(0)


def _keep_warm(listener: socket.socket, dvc: int, command: Command) -> None:
    _silence(0, 1, 2)  # or whoever reads DVC's output would wait for this process
    os.closerange(3, listener.fileno())  # among them, the starting stage's own connection
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the stage's client, and so its fork
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for the forks
    first, *later = [*(partial(_load, group) for group in GROUPS), _prepare_store]
    first()
    for step in later:
        os.kill(dvc, 0)  # raises once DVC has ended
        # A fork serves meanwhile, so that no stage waits. It stops when the pipe is closed.
        loaded, loading = os.pipe()
        if os.fork() == 0:
            os.close(loading)
            return _serve(listener, dvc, command, loaded)
        step()
        os.close(loading)
    return _serve(listener, dvc, command)


def _silence(*streams: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in streams:
        os.dup2(nowhere, stream)
    os.close(nowhere)


def _load(modules: list[str]) -> None:
    for name in modules:
        with suppress(Exception):  # the stage that needs it says what is wrong
            import_module(name, "chalklab.pipeline.stages")


def _prepare_store() -> None:
    with suppress(Exception):
        import_module("chalklab.tracking.publishing").preload()


def _serve(listener: socket.socket, dvc: int, command: Command, *stop: int) -> None:
    last_used = time.monotonic()
    while time.monotonic() - last_used < IDLE_SECONDS:
        os.kill(dvc, 0)
        if set(stop).intersection(select.select([listener.fileno(), *stop], [], [], 0.1)[0]):
            return
        with suppress(BlockingIOError), listener.accept()[0] as connection:
            if _is_same_user(connection) and os.fork() == 0:
                listener.close()
                _work(connection, command)
            last_used = time.monotonic()


def _work(connection: socket.socket, command: Command) -> NoReturn:
    import threading  # the stages' clients, which must start quickly, need neither
    import traceback

    def end_with_client() -> None:
        connection.recv(1)
        _silence(1, 2)  # the client has said that it was interrupted
        signal.pthread_kill(main_thread, signal.SIGUSR1)
        time.sleep(CLEAN_UP_SECONDS)
        for worker in import_module("multiprocessing").active_children():
            os.kill(worker.pid, signal.SIGKILL)
        os._exit(1)

    status, main_thread = 1, threading.get_ident()
    try:
        signal.signal(signal.SIGUSR1, signal.default_int_handler)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        message, (output, errors), *_ = socket.recv_fds(connection, 4096, 2)
        os.dup2(output, 1)
        os.dup2(errors, 2)
        threading.Thread(target=end_with_client, daemon=True).start()
        status = command(message.decode().split("\0"))
    except SystemExit as stop:  # from argparse, which has said why
        status = 1 if stop.code else 0
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            connection.send(bytes([status]))
        os._exit(status)


def _is_same_user(connection: socket.socket) -> bool:
    """An abstract socket has no file, and so no permissions of its own."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return bool(struct.unpack("iII", credentials)[1] == os.getuid())
