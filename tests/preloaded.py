"""A process that has the libraries loaded, and runs `chalklab` and `dvc` as forks of itself.

Imports are most of a short command's time, and the tests run hundreds. This script fills a folder
with stand-ins for both commands, which pass on their arguments, environment and streams. It ends
when its standard input closes.
"""

import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
from importlib import import_module
from itertools import chain
from multiprocessing import active_children
from pathlib import Path

CLIENT = """#!{python} -IS
import _socket, _struct, marshal, posix, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
request = marshal.dumps([[{program!r}, *sys.argv[1:]], posix.getcwd(), posix.environ])
server.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _struct.pack("3i", 0, 1, 2))])
sys.exit(ord(server.recv(1) or "\\1"))
"""
COMMANDS = [
    *("dvc.cli.parser", "dvc.repo.reproduce", "dvc.repo.index", "dvc.repo.experiments.run"),
    *("dvc.parsing", "dvc.schema", "scmrepo.git.backend.pygit2", "dulwich.porcelain", "networkx"),
    *("chalklab.pipeline.sweeps.command", "chalklab.cli.compare", "chalklab.cli.predict"),
]


def listen(folder):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address := str(folder / "socket"))
    listener.listen()
    for name in ("chalklab", "dvc"):
        program = str(Path(sys.executable).with_name(name))
        client = CLIENT.format(python=sys.executable, address=address, program=program)
        (folder / name).write_text(client)
        (folder / name).chmod(0o755)
    return listener


def load():
    from chalklab.cli import ENVIRONMENT
    from chalklab.pipeline.warm import GROUPS

    os.environ.update(ENVIRONMENT)
    gc.set_threshold(50_000)
    for name in chain(*GROUPS, COMMANDS):
        import_module(name, "chalklab.pipeline.stages")
    database = import_module("chalklab.tracking.database")
    empty = database.empty_database()  # MLflow's migrations would take 0.7 s in each project
    database.empty_database = lambda: empty
    gc.freeze()
    print("ready", flush=True)


def next_client(listener):
    """Return in a new process for each client."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while select.select([listener, sys.stdin], [], [])[0] == [listener]:
        client, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return client
        client.close()
    os._exit(0)


def run(arguments, folder, environment, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environb.clear()
    os.environb.update(environment)
    if arguments[1:2] == ["stage"]:
        os.environ["CHALKLAB_WARM"] = "0"  # this process is as warm
    if places := os.environ.get("PYTHONPATH"):  # which may hold another Chalklab
        sys.path[:0] = map(os.path.abspath, places.split(os.pathsep))
        for name in [name for name in sys.modules if name.startswith("chalklab")]:
            del sys.modules[name]
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    sys.path.pop(0)  # the tests' own folders would pass for modules
    with listen(Path(sys.argv[1])) as listener:
        load()
        client = next_client(listener)
    request, streams, *_ = socket.recv_fds(client, 2**20, 3)
    try:
        run(*marshal.loads(request), streams)
    except SystemExit as stop:
        for worker in active_children():  # a launcher's, which would keep the streams open
            worker.terminate()  # joblib's workers have no `kill`
        sys.stdout.flush()
        os.closerange(0, 3)
        client.send(bytes([stop.code or 0]))
        os._exit(0)  # taking the libraries apart would be slower than most commands
