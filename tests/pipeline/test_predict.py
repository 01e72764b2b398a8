"""What `chalklab predict --out` may replace."""

import os
import signal

import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from chalklab.cli import main
from chalklab.models import save_model

ANSWERS = "prediction,probability_mały,probability_wielki,warning\r\nwielki,0.0,1.0,\r\n".encode()


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())  # `main` sets variables for good
    model = make_pipeline(DecisionTreeClassifier())
    model.fit(pd.DataFrame({"size": [1.0, 9.0]}), ["mały", "wielki"])
    save_model(model, "model.chalk", {"columns": {"size": "number"}})
    (tmp_path / "new.csv").write_text("size\n8.5\n")
    return lambda *options: main(["predict", "model.chalk", "new.csv", *options])


@pytest.mark.parametrize(
    "content",
    [
        b"size,kind\n1,a\n",
        b"prediction,probability_a,checked\r\na,1.0,yes\r\n",
        b"id,checked,prediction\r\n",
        b"id\n1\n",
        b"\n<html>",
        b"\x89PNG\0\xff",
        b"x" * 200_000,
    ],
    ids=range(7),
)
def test_another_file_is_replaced_only_by_force(predict, content, tmp_path, capsys):
    (out := tmp_path / "out.csv").write_bytes(content)
    assert predict("--out", "out.csv") == 1
    assert "--force" in capsys.readouterr().err
    assert out.read_bytes() == content
    assert predict("--out", "out.csv", "--force") == 0
    assert out.read_bytes() == ANSWERS


@pytest.mark.parametrize(
    "content", [b"", b"id,prediction\r\n", b"prediction,low,high\r\n", ANSWERS]
)
def test_earlier_predictions_are_replaced(predict, content, tmp_path):
    (out := tmp_path / "out.csv").write_bytes(content)
    assert predict("--out", "out.csv") == 0
    assert out.read_bytes() == ANSWERS


def test_tab_separated_predictions_are_recognised(predict):
    assert [predict("--out", "out.tsv") for _ in range(2)] == [0, 0]


def test_the_input_is_never_replaced(predict, tmp_path):
    assert predict("--out", "new.csv", "--force") == 1
    assert (tmp_path / "new.csv").read_text() == "size\n8.5\n"


def test_standard_output_gets_the_same_bytes(predict, capsysbinary):
    assert predict() == 0
    assert capsysbinary.readouterr().out == ANSWERS


def test_a_run_that_is_terminated_or_killed_leaves_nothing(predict, tmp_path, monkeypatch):
    (tmp_path / ".out [1].csv.0123abcd.partial").write_text("from a run that was killed")
    other = tmp_path / ".out [1].csv.old.0123abcd.partial"
    other.write_text("on its way to being another file")

    def terminate(*_):
        assert callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("chalklab.prediction.table_pipeline.find_guesses", terminate)
    with pytest.raises(SystemExit, match="143"):
        predict("--out", "out [1].csv")
    assert list(tmp_path.glob("*out*")) == [other]
