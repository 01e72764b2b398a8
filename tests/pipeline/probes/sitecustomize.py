"""Audit hooks for every Python process that a test starts with this folder on PYTHONPATH."""

import os
import signal
import socket
import sys

WRITES = ("open", "os.rename", "os.remove", "os.mkdir", "sqlite3.connect")
LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")


def note(log, text):
    """Append to a file that all processes share, and return its new length."""
    with open(log, "ab", buffering=0) as stream:  # noqa: PTH123
        stream.write(text.encode())
        return stream.tell()


def refuse_network(event, arguments):
    sends = event in ("socket.connect", "socket.sendto", "socket.sendmsg")
    if (sends and arguments[0].family != socket.AF_UNIX) or event.endswith(LOOK_UPS):
        note(os.environ["PROBE_NETWORK"], f"{event} {arguments}\n")
        raise ConnectionRefusedError("the test allows no connection")


def count_writes(event, arguments):
    """Log each change to the project: `p` to MLflow, `l` to dvc.lock, `.` to the rest."""
    if event not in WRITES or isinstance(arguments[0], int):
        return
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return
    path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
    if path.startswith(os.environ["PROBE_ROOT"] + os.sep) and "__pycache__" not in path:
        kind = "p" if "mlruns" in path or "mlflow.db" in path else "."
        kind = "l" if path.endswith("dvc.lock") else kind
        if note(os.environ["PROBE_WRITES"], kind) == int(os.environ.get("PROBE_AT", 0)):
            strike(int(os.environ["PROBE_CALLS"]))


def strike(calls):
    """Signal the process group, which the test started, a number of calls and returns from now."""
    left = iter(range(calls))

    def count_down(frame, event, called):
        if next(left, None) is None or called is os._exit:  # a fork may end sooner
            sys.setprofile(None)
            os.killpg(0, int(os.environ["PROBE_SIGNAL"]))

    sys.setprofile(count_down)


def list_modules(event, arguments):
    """Log each of Chalklab's modules that runs, after the stage or the command that ran it."""
    path = getattr(arguments[0], "co_filename", "") if event == "exec" else ""
    if "/src/chalklab/" in path and path.endswith(".py"):
        name = path.rpartition("/src/")[2].removesuffix(".py").removesuffix("/__init__")
        process = os.environ.get("DVC_STAGE") or ("command" if "run" in sys.orig_argv else "worker")
        note(os.environ["PROBE_MODULES"], f"{process} {name.replace('/', '.')}\n")


if "PROBE_MODULES" in os.environ:
    sys.addaudithook(list_modules)
if "PROBE_NETWORK" in os.environ:
    note(os.environ["PROBE_NETWORK"] + ".watched", " ".join(sys.orig_argv[1:]) + "\n")
    sys.addaudithook(refuse_network)
if "PROBE_WRITES" in os.environ:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs inherit "ignore"
    sys.addaudithook(count_writes)
