"""Every download here comes from a loopback server that the test starts."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from chalklab.data.builtin import Download
from chalklab.data.fetch import fetch
from chalklab.errors import ChalklabError
from chalklab.files import files_below
from chalklab.pipeline.lectures import downloads
from chalklab.pipeline.project import TEMPLATE, Project

FILES = {"set/train/in.tsv": b"one\n", "set/dev-0/in.tsv": b"two\n" * 999, "table.csv": b"1,2\n"}
FRAGILE = "set/dev-0/in.tsv"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:]
        self.server.asked.append(name)
        fault = self.server.fault if name == FRAGILE else None
        if fault == "hang up":
            return
        if self.server.refusals:
            self.server.refusals -= 1
            self.send_error(403)
            return
        self.send_response(404 if fault == "missing" else 200)
        if fault != "no length":
            self.send_header("Content-Length", str(len(FILES[name])))
        self.end_headers()
        spoilt = {"corrupt": FILES[name].upper(), "cut": FILES[name][:2000]}
        self.wfile.write(spoilt.get(fault, FILES[name]))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault, server.refusals = [], None, 0
        address = f"http://127.0.0.1:{server.server_port}"
        *folder, table = (
            Download(name, f"{address}/{name}", hashlib.sha256(content).hexdigest())
            for name, content in FILES.items()
        )
        server.originals = {"set": folder, "table": [table]}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_below(folder)}


@pytest.mark.parametrize("fault", [None, "no length"])
def test_downloads_once_with_progress(server, tmp_path, capsys, fault):
    server.fault = fault
    fetch(tmp_path / "raw", originals=server.originals)
    assert contents(tmp_path / "raw") == FILES
    assert "100%" in capsys.readouterr().err
    lines = fetch(tmp_path / "raw", originals=server.originals)
    assert len(server.asked) == len(FILES)
    assert all("is the original" in line for line in lines)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("corrupt", "checksum"), ("cut", "broke off"), ("hang up", "failed"), ("missing", "404")],
)
def test_a_failure_leaves_no_part_of_that_original(server, tmp_path, fault, cause):
    server.fault = fault
    with pytest.raises(ChalklabError, match=f"Could not fetch set.*{cause}.*again.*by hand"):
        fetch(tmp_path, originals=server.originals)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
    server.fault = None
    fetch(tmp_path, originals=server.originals)
    assert contents(tmp_path) == FILES


def test_a_refusal_is_tried_again_after_a_pause(server, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", (pauses := []).append)
    server.refusals = 2
    fetch(tmp_path, originals=server.originals)
    assert (contents(tmp_path), pauses) == (FILES, [2, 5])


def test_a_lasting_refusal_says_what_to_save_where(server, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    server.refusals = 99
    with pytest.raises(ChalklabError, match="403") as raised:
        fetch(tmp_path, ["table"], originals=server.originals)
    assert f"{server.originals['table'][0].address} as {tmp_path / 'table.csv'}" in str(
        raised.value
    )
    assert len(server.asked) == 4


def test_ctrl_c_leaves_nothing(server, tmp_path, monkeypatch):
    download = pooch.HTTPDownloader.__call__

    def interrupted(self, address, *rest):
        download(self, address, *rest)
        if address.endswith(FRAGILE):
            raise KeyboardInterrupt

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, originals=server.originals)
    assert not list(tmp_path.iterdir())


def test_a_second_fetch_cannot_leave_the_first_with_half_a_folder(server, tmp_path, monkeypatch):
    retrieve = pooch.retrieve

    def overtaken(address, *rest, **options):
        if address.endswith(FRAGILE):
            monkeypatch.setattr(pooch, "retrieve", retrieve)
            server.fault = "missing"
            with pytest.raises(ChalklabError, match="404"):
                fetch(tmp_path, ["set"], originals=server.originals)
            server.fault = None
        return retrieve(address, *rest, **options)

    monkeypatch.setattr(pooch, "retrieve", overtaken)
    with pytest.raises(ChalklabError, match="Another fetch"):
        fetch(tmp_path, ["set"], originals=server.originals)
    assert not list(tmp_path.iterdir())


def test_the_remains_of_a_killed_run_are_cleared(server, tmp_path):
    (tmp_path / ".set.abc.partial").mkdir()
    (tmp_path / ".set.abc.partial" / "in.tsv").write_text("on")
    (tmp_path / "set").mkdir()
    fetch(tmp_path, originals=server.originals)
    assert contents(tmp_path) == FILES


def test_files_placed_by_hand_are_kept(server, tmp_path):
    (tmp_path / "set").mkdir()
    mine = {"set/notes": b"mine", "table.csv": b"edited"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    folder, table = fetch(tmp_path, originals=server.originals)
    assert (contents(tmp_path), server.asked) == (mine, [])
    assert "lacks set/train/in.tsv" in folder
    assert "differs" in table


def test_choosing_by_name(server, tmp_path):
    with pytest.raises(ChalklabError, match="Did you mean 'table'"):
        fetch(tmp_path, ["tabel"], originals=server.originals)
    fetch(tmp_path, ["table"], originals=server.originals)
    assert server.asked == ["table.csv"]


def test_an_unwritable_folder_is_named(server, tmp_path):
    (tmp_path / "raw").write_text("a file")
    with pytest.raises(ChalklabError, match="Cannot write"):
        fetch(tmp_path / "raw", originals=server.originals)


def test_the_pinned_checksums_are_those_of_the_originals(shared_data):
    originals = downloads(Project(TEMPLATE))
    assert originals.keys() > {"iris", "bayes_nasty", "classification", "kleister-nda"}
    # The copy of 20 Newsgroups is repacked, so it has another checksum.
    for name in originals.keys() - {"20news-bydate"}:
        for file in originals[name]:
            assert pooch.file_hash(shared_data / "lectures" / file.path) == file.sha256
