import gzip
import io
import lzma
import tarfile
import unicodedata
import zipfile
from types import SimpleNamespace

import pytest

from chalklab.data import limits
from chalklab.data.corpora import is_corpus, read_corpus
from chalklab.errors import ChalklabError
from chalklab.pipeline.challenge_answers import answer_challenge

POSTS = {"łódź/2": "żagiel", "cars/10": "wheel\r\nbrake", "cars/old/1": "horn"}
POST_ROWS = [
    ["cars/10", "wheel\nbrake", "cars", "train"],
    ["cars/old/1", "horn", "cars", "train"],
    ["łódź/2", "żagiel", "łódź", "train"],
]
CHALLENGE = {
    "train/in.tsv": '"goal\nski\x0cjump\u2028\n',
    "train/expected.tsv": "NA\n0\n",
    "dev-0/in.tsv": "a\\nb\\\\n\n",
    "dev-0/expected.tsv": "NA\n",
    "test-A/in.tsv": "\nrace\n",
}
CHALLENGE_ROWS = [
    ["train/1", '"goal', "NA", "train"],
    ["train/2", "ski\x0cjump\u2028", "0", "train"],
    ["dev-0/1", "a\nb\\n", "NA", "dev"],
    ["test-A/1", "", "-", "test"],
    ["test-A/2", "race", "-", "test"],
]
PAIRS = {
    "train/in.tsv": "a.pdf\tfirst\nb.pdf\tsecond\nc.pdf\tthird\n",
    "train/expected.tsv": "state=New_York party=A party=B\nparty=C\n\n",
}


@pytest.fixture
def store(tmp_path):
    """Return a function that saves files as a folder, or as an archive if given a suffix."""

    def save(files, suffix=""):
        path = tmp_path / f"corpus{suffix}"
        contents = {n: c.encode() if isinstance(c, str) else c for n, c in files.items()}
        if suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in contents.items():
                    archive.writestr(name, content)
        elif suffix:
            with tarfile.open(path, "w:gz") as archive:
                for name, content in contents.items():
                    member = tarfile.TarInfo(f"./{name}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        else:
            for name, content in contents.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(content)
        return path

    return save


def rows(path, **options):
    return read_corpus(path, **options).table.fillna("-").to_numpy().tolist()


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize("suffix", ["", ".zip", ".tar.gz"])
@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(("files", "expected"), [(POSTS, POST_ROWS), (CHALLENGE, CHALLENGE_ROWS)])
def test_every_container_gives_the_same_rows(store, files, expected, wrapped, suffix):
    files = {unicodedata.normalize("NFD", name): content for name, content in files.items()}
    litter = dict.fromkeys(["cars/.DS_Store", "cars/Thumbs.db", ".git/a/b"], b"\0")
    files = below("my-test", files | litter) if wrapped else files | litter
    path = store(files | {"__MACOSX/cars/x": b"\0"}, suffix)
    assert is_corpus(path)
    assert rows(path) == expected


def test_split_folders_and_what_is_left_out(store):
    files = {
        "x-test/a/3": "c",
        "x-train/a/1": "a",
        "x-train/b/2": "b",
        "README": "",
        "x-test/z": "",
    }
    path = store(files)
    assert [(row[0], row[3]) for row in rows(path)] == [
        ("a/1", "train"),
        ("b/2", "train"),
        ("a/3", "test"),
    ]
    assert "2 files outside the class folders, such as README" in read_corpus(path).notes[0]


def test_ids_stay_unique_across_splits(store):
    path = store({"train/a/1": "x", "test/a/1": "y"})
    assert [row[0] for row in rows(path)] == ["train/a/1", "test/a/1"]


def test_classes_may_be_called_train_and_test(store):
    path = store({"train/1": "rails", "test/1": "exam"})
    assert [row[2:] for row in rows(path)] == [["test", "train"], ["train", "train"]]


def test_a_linked_class_folder_is_read_and_a_loop_refused(store, tmp_path):
    path = store({"a/1": "x", ".elsewhere/1": "y"})
    (path / "b").symlink_to(path / ".elsewhere")
    assert [row[2] for row in rows(path)] == ["a", "b"]
    (path / "a" / "up").symlink_to(path)
    with pytest.raises(ChalklabError, match="contains it"):
        read_corpus(path)


def test_a_zipped_table_is_no_corpus(store):
    path = store({"data/table.csv": "a,b", "__MACOSX/data/._table.csv": ""}, ".zip")
    assert not is_corpus(path)
    assert not is_corpus(path.with_name("table.csv"))


def test_encodings(store):
    path = store({"a/1": "café".encode("latin-1"), "b/1": "x"})
    assert rows(path, encoding="latin-1")[0][1] == "café"
    with pytest.raises(ChalklabError, match="a/1"):
        read_corpus(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".xz", lambda text: lzma.compress(text.encode())),
        (".gz", lambda text: gzip.compress(text.encode())),
        ("", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("", lambda text: text.replace("\n", "\r")),
        ("", lambda text: text.removesuffix("\n")),
    ],
)
def test_a_challenge_however_it_was_saved(store, suffix, save):
    assert rows(store({n + suffix: save(text) for n, text in CHALLENGE.items()})) == CHALLENGE_ROWS


def test_the_layout_with_labels_first(store):
    files = {name: text for name, text in CHALLENGE.items() if not name.startswith("train")}
    assert rows(store(files | {"train/train.tsv": 'NA\t"goal\n0\tski\x0cjump\u2028\n\n'})) == (
        CHALLENGE_ROWS
    )


def test_a_lone_development_split_serves_for_training(store):
    path = store({"dev-0/in.tsv": "a\nb\n\n", "dev-0/expected.tsv": "1\n 0 \n"})
    assert rows(path) == [["dev-0/1", "a", "1", "train"], ["dev-0/2", "b", "0", "train"]]
    assert "no training split" in read_corpus(path).notes[0]
    assert [row[1:] for row in rows(path / "dev-0")] == [row[1:] for row in rows(path)]


def test_a_key_and_a_column(store):
    path = store(PAIRS)
    assert [row[1:3] for row in rows(path, text_column=2, label_key="state")] == [
        ["first", "New_York"],
        ["second", "NONE"],
        ["third", "NONE"],
    ]
    assert "several columns" in read_corpus(path, label_key="state").notes[0]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (CHALLENGE | {"train/expected.tsv": "1\n"}, {}, "has 2 lines but train/expected.tsv has 1"),
        (CHALLENGE | {"dev-0/expected.tsv": "1\n0\n1"}, {}, "has 1 lines but .* has 3"),
        (CHALLENGE | {"train/expected.tsv": "\n1\n"}, {}, "Line 1 of train has no label"),
        ({"train/in.tsv": "a\n"}, {}, "no expected.tsv"),
        ({"train/train.tsv": "label\ttext\n1\ta\n"}, {}, "looks like a heading"),
        ({"train/train.tsv": "1 a\n"}, {}, "no tab"),
        ({"train/train.tsv.xz": lzma.compress(b"1\ta\n")[:-9]}, {}, "damaged"),
        (PAIRS, {}, "label_key is needed.*party, state"),
        (PAIRS, {"label_key": "stat"}, "Did you mean 'state'"),
        (PAIRS, {"label_key": "party"}, "Line 1 of train has 2 values"),
        (PAIRS, {"label_key": "state", "text_column": 3}, "text_column is 3"),
        (PAIRS, {"text_column": 0}, "text_column must be"),
        (POSTS, {"label_key": "state"}, "for Gonito challenges"),
        (POSTS | {"cars/manual.PDF": "%PDF"}, {}, "cars/manual.PDF is not plain text"),
        ({"a.txt": "x"}, {}, "holds no corpus"),
    ],
)
def test_faults_are_named(store, files, options, message):
    with pytest.raises(ChalklabError, match=message):
        read_corpus(store(files), **options)


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
@pytest.mark.parametrize("cut", [4, 60])
def test_a_truncated_archive_is_refused(store, suffix, cut):
    path = store(POSTS, suffix)
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.raises(ChalklabError, match="not a readable"):
        read_corpus(path)


def test_a_tar_cut_between_two_files_is_refused(store, tmp_path):
    whole = gzip.decompress(store({"a/1": "x", "b/1": "y"}, ".tar.gz").read_bytes())
    (tmp_path / "cut.tar").write_bytes(whole[:1024])
    with pytest.raises(ChalklabError, match="cut short"):
        read_corpus(tmp_path / "cut.tar")


@pytest.mark.parametrize("suffix", ["", ".zip", ".tar.gz"])
def test_the_size_limit(store, suffix, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 10)
    with pytest.raises(ChalklabError, match="limit"):
        read_corpus(store(POSTS, suffix))


def test_answers_go_line_for_line_and_never_into_the_challenge(store, tmp_path):
    dataset = read_corpus(path := store(CHALLENGE))
    model = SimpleNamespace(predict=lambda texts: ["Ohio", "NONE", "New York"])
    dev, test = tmp_path / "out/dev-0/out.tsv", tmp_path / "out/test-A/out.tsv"
    answer_challenge(tmp_path / "out", dataset, model, "state")
    assert (dev.read_text(), test.read_text()) == ("state=Ohio\n", "\nstate=New_York\n")
    answer_challenge(tmp_path / "out", dataset, model, None)
    assert test.read_text() == "NONE\nNew York\n"
    with pytest.raises(ChalklabError, match="elsewhere"):
        answer_challenge(path, dataset, model, None)
