import io
import json
import zipfile
from pathlib import Path

import pytest

from chalklab.book.grading import archives
from chalklab.book.grading.answer_key import AnswerKey
from chalklab.book.grading.archives import unpack
from chalklab.book.grading.programs import read_program
from chalklab.book.grading.submissions import find_submissions
from chalklab.errors import ChalklabError

KEY = AnswerKey("knn", ["knn", "Mine"], [None])
ANSWER = "class Mine:\n    def fit(self, X, y):\n        '''Średnia wartość każdej cechy'''\n"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def found(*paths):
    submissions, _ = find_submissions(list(map(Path, paths)), KEY)
    return {s.name: sorted("/".join(name) for name in unpack(s.files)[0]) for s in submissions}


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            Path(name).mkdir()


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


CLASSES = {
    "moodle": (
        {
            "Łucja Żak_101_assignsubmission_file_/knn.py": ANSWER,
            "Łucja Żak_101_assignsubmission_onlinetext_/onlinetext.html": "",
            "Jan Nowak_102_assignsubmission_file/work.zip": zipped({"lab/knn.py": ANSWER}),
            "Jan Nowak_103_assignsubmission_file_report.pdf": "",
            "__MACOSX/._knn.py": "",
        },
        {
            "Łucja Żak_101": ["knn.py", "onlinetext.html"],
            "Jan Nowak_102": ["lab/knn.py"],
            "Jan Nowak_103": ["report.pdf"],
        },
    ),
    "canvas": (
        {
            "nowakjan_LATE_4021_90011_knn-1.py": ANSWER,
            "nowakjan_4021_90012_tools.py": "",
            "zaklucja_4022_90013_lab_2_2024.py": ANSWER,
        },
        {"nowakjan_4021": ["knn-1.py", "tools.py"], "zaklucja_4022": ["lab_2_2024.py"]},
    ),
    "blackboard": (
        {
            "Lab 2_jn_attempt_2024-01-15-10-30-00.txt": "Name: Jan",
            "Lab 2_jn_attempt_2024-01-15-10-30-00_old.py": ANSWER,
            "Lab 2_jn_attempt_2024-01-16-09-00-00_new.py": ANSWER,
            "Lab 2_lz_attempt_2024-01-16-09-00-00.txt": "Name: Łucja",
        },
        {"Lab 2_jn": ["new.py"], "Lab 2_lz": []},
    ),
    "names that only look like Canvas's": (
        {"lab_02_2024_jan.py": ANSWER, "lab_03_2024_ola.py": ANSWER},
        {
            "lab_02_2024_jan.py": ["lab_02_2024_jan.py"],
            "lab_03_2024_ola.py": ["lab_03_2024_ola.py"],
        },
    ),
    "loose files, in a folder": (
        {
            "lab/jan.py": f"import numpy, tools\nopen('data/a.csv')\n{ANSWER}",
            "lab/ola.PY": "from jan import Mine",
            "lab/ewa.txt": ANSWER,
            "lab/piotr.docx": "",
            "lab/numpy.py": "",
            "lab/tools.py": "",
            "lab/data/a.csv": "",
            "lab/README.txt": "Lab 2",
            "lab/.ipynb_checkpoints/jan.py": ANSWER,
        },
        {
            "jan.py": ["data/a.csv", "jan.py", "tools.py"],
            "ola.PY": ["ola.PY"],
            "ewa.txt": ["ewa.txt"],
            "piotr.docx": ["piotr.docx"],
            "numpy.py": ["numpy.py"],
        },
    ),
    "a folder beside a note": (
        {"README.md": "Lab 2", "lab/jan.py": ANSWER, "lab/ola/knn.py": ANSWER},
        {"jan.py": ["jan.py"], "ola": ["knn.py"]},
    ),
    "a folder for each": (
        {"jan/a/knn.py": ANSWER, "jan/main.py": "", "ola/": "", "ewa.zip": zipped({"k.py": ""})},
        {"jan": ["a/knn.py", "main.py"], "ola": [], "ewa.zip": ["k.py"]},
    ),
}


@pytest.mark.parametrize("layout", CLASSES)
def test_a_class_is_found_alike_in_a_zip_and_in_a_folder(layout):
    files, expected = CLASSES[layout]
    write({"class.zip": zipped(files)} | {f"class/{name}": files[name] for name in files})
    assert found("class.zip") == found("class") == expected


@pytest.mark.parametrize(
    ("code_page", "name"),
    [("cp852", "Łucja Żak"), ("cp852", "Dvořák"), ("cp850", "Muñoz"), ("cp866", "Иванов")],
)
def test_names_in_a_zip_that_windows_wrote(code_page, name):
    stand_in = "x" * len(name)
    content = zipped({f"{stand_in}.py": ANSWER, "Zoë.py": ANSWER})
    write({"class.zip": content.replace(stand_in.encode(), name.encode(code_page))})
    assert found("class.zip").keys() == {f"{name}.py", "Zoë.py"}


def test_several_paths_keep_their_students_apart():
    write({f"{name}/knn.py": ANSWER for name in ("jan", "ola")} | {"ola/main.py": "import knn"})
    write({f"{group}/{name}.py": ANSWER for group in "AB" for name in ("ewa", "piotr")})
    assert found("jan", "ola", "jan") == {"jan": ["knn.py"], "ola": ["knn.py", "main.py"]}
    assert list(found("ola")) == ["ola/knn.py"]
    assert list(found("jan/knn.py", "ola/knn.py")) == ["jan/knn.py", "ola/knn.py"]
    assert list(found("A", "B")) == ["A/ewa.py", "A/piotr.py", "B/ewa.py", "B/piotr.py"]


def test_no_name_in_an_archive_leads_out_of_a_submission():
    write({"class.zip": zipped({"jan/../../knn.py": ANSWER, "/ola/knn.py": ANSWER})})
    assert found("class.zip") == {"jan": ["knn.py"], "ola": ["knn.py"]}


def test_an_archive_past_a_limit_or_damaged_is_refused(monkeypatch):
    content = zipped({"jan.py": ANSWER, "ola.py": ANSWER})
    write({"class.zip": content, "cut.zip": content[:-30], "empty/notes.md": ""})
    for path, message in [("cut.zip", "damaged"), ("empty", "no Python"), ("a", "not exist")]:
        with pytest.raises(ChalklabError, match=message):
            found(path)
    monkeypatch.setattr(archives, "SUBMISSION_BYTES", 10)
    with pytest.raises(ChalklabError, match="larger than the limit"):
        found("class.zip")
    monkeypatch.setattr(archives, "MAX_FILES", 1)
    with pytest.raises(ChalklabError, match=r"class\.zip holds more than the limit of 1 files"):
        found("class.zip")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
def test_code_is_read_as_windows_saves_it(encoding):
    assert read_program(("a.py",), ANSWER.replace("\n", "\r\n").encode(encoding)).text == ANSWER
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}}
    cell = {"cell_type": "code", "input": ANSWER, "outputs": [], "metadata": {}}
    text = json.dumps(old | {"worksheets": [{"cells": [cell]}]}, ensure_ascii=False)
    assert read_program(("a.txt",), text.encode(encoding)).text == ANSWER
