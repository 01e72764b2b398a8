"""`compare` and `predict`, from a file to files."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.pipeline import make_pipeline

from chalklab.cli import compare as compare_command
from chalklab.cli.options import model_path
from chalklab.data.options import ReadOptions
from chalklab.errors import ChalklabError
from chalklab.files import digest_path, files_below, read_json
from chalklab.models import KNNClassifier, TableEncoder, load_model, save_model
from chalklab.pipeline.compare import compare
from chalklab.pipeline.output_folder import check_folder, replacing_folder
from chalklab.pipeline.predict import predict

ROWS = 90
ODD_NAME, ODD_LABEL = "<b>$x_$</b>", "=<script>"
WORDS = ["good", "bad", "phone", "screen", "the", "very", "case", "sound"]

pytestmark = pytest.mark.slow


def run(path, out, **settings):
    result = compare(path, **{"target": "y", "folds": 3} | settings)
    result.save(out)
    print(result)
    return result.record(out)


def predicted(model, path, capsys):
    capsys.readouterr()
    predict(model_path(str(model)), path, None, ReadOptions())
    written, remarks = capsys.readouterr()
    return pd.read_csv(io.StringIO(written)), remarks


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    is_odd = random.random(ROWS) < 0.5
    return pd.DataFrame(
        {
            "id": range(ROWS),
            ODD_NAME: random.normal(size=ROWS) + 2.5 * is_odd,
            "size": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(size=ROWS)),
            "town": random.choice(["Brno", "Łódź"], ROWS),
            "member": random.random(ROWS) < 0.5,
            "joined": pd.date_range("2020-01-01", periods=ROWS, freq="9D"),
            "note": [" ".join(random.choice(WORDS, 6)) for _ in range(ROWS)],
            "y": np.where(is_odd, ODD_LABEL, "NA"),
        }
    )


@pytest.fixture(scope="module")
def done(table, tmp_path_factory):
    """The file, the results' folder and the record of one comparison."""
    path = tmp_path_factory.mktemp("compared") / "rows.csv"
    table.to_csv(path, index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # no fork, to set beside a run that has some
        return path, path.with_name("out"), run(path, path.with_name("out"))


def test_the_outputs(done):
    _, out, record = done
    metrics = read_json(out / "metrics.json")
    assert (metrics["rows"], metrics["beats_baseline"]) == (ROWS, True)
    assert {"baseline", "naive_bayes", "logistic", "least_squares", "knn"} < set(metrics["models"])
    best = metrics["models"][metrics["best"]]
    assert best["low"] < best["accuracy"] < best["high"]
    assert best["accuracy"] == max(each["accuracy"] for each in metrics["models"].values())
    assert files_below(out / "models") == sorted(f"{n}.chalk" for n in [*metrics["models"], "best"])
    assert digest_path(out / "models/best.chalk") == digest_path(record.children[0].model)
    assert [child.name for child in record.children] == list(metrics["models"])
    assert record.metrics["validation.accuracy"] == best["accuracy"]
    config = yaml.safe_load((out / "config.yaml").read_bytes())
    assert (config["task"], config["metric"]) == ("classification", "accuracy")
    assert list(config["columns"].values()) == [
        "number",
        "number",
        "category",
        "number",
        "date",
        "text",
    ]


def test_another_process_with_other_threads_writes_the_same_bytes(done, tmp_path):
    path, out, _ = done
    script = f"import sys, runpy, pathlib; runpy.run_path({__file__!r})['run'](*map(pathlib.Path, sys.argv[1:]))"  # noqa: E501
    changed = {"OMP_NUM_THREADS": "3", "PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    command = [sys.executable, "-c", script, path, tmp_path / "again"]
    finished = subprocess.run(command, env=os.environ | changed, capture_output=True, text=True)
    assert "beats the baseline" in finished.stdout, finished.stderr
    assert not finished.stderr  # a progress bar is for a terminal
    assert digest_path(tmp_path / "again") == digest_path(out)


def test_predictions_are_row_for_row_whatever_the_columns_order(done, table, tmp_path, capsys):
    path, out, _ = done
    answers, _ = predicted(out / "models/logistic.chalk", path, capsys)
    model = load_model(out / "models/logistic.chalk")
    np.testing.assert_allclose(
        shares := answers.filter(like="probability"), model.predict_proba(table), atol=1e-12
    )
    assert answers["id"].tolist() == table["id"].tolist()
    assert set(answers["prediction"].dropna()) == {f"'{ODD_LABEL}"}  # pandas reads "NA" as missing

    new = table.iloc[::-1, ::-1].drop(columns=["y", "id"]).rename(columns={"town": " TOWN"})
    new.loc[0, [" TOWN", "size", "note", "joined"]] = ["Oslo", None, None, None]
    new.to_csv(tmp_path / "new.csv", index=False)
    again, remarks = predicted(out / "models/logistic.chalk", tmp_path / "new.csv", capsys)
    np.testing.assert_allclose(again.iloc[-2::-1, 1:3], shares.iloc[1:], atol=1e-12)
    assert again.iloc[-1, 1:3].sum() == pytest.approx(1)
    assert "category not seen in training: town" in remarks


def test_predict_refuses_clearly(done, table, tmp_path):
    path, out, _ = done
    before = digest_path(path)
    table.drop(columns="town").to_csv(tmp_path / "short.csv", index=False)
    (tmp_path / "cut.chalk").write_bytes((out / "models/best.chalk").read_bytes()[:-99])
    (tmp_path / "link.csv").symlink_to(path)
    for model, data, destination, message in [
        (out, tmp_path / "short.csv", None, "no column 'town'"),
        (out, tmp_path / "absent.csv", None, "does not exist"),
        (tmp_path / "cut.chalk", path, None, "damaged"),
        (out, path, path, "would change the input"),
        (out, path, tmp_path / "link.csv", "would change the input"),
        (out, path, out / "models/best.chalk", "would change the input"),
        (out, path, tmp_path, "is a folder"),
        (out, path, tmp_path / "a.xlsx", "written as CSV"),
    ]:
        with pytest.raises(ChalklabError, match=message):
            predict(model_path(str(model)), data, destination, ReadOptions())
    assert digest_path(path) == before


def test_a_regression_with_no_signal(table, tmp_path, capsys):
    y = np.random.default_rng(1).normal(size=ROWS)
    table[["size", "town"]].assign(y=y).to_csv(path := tmp_path / "rows.csv", index=False)
    run(path, tmp_path / "out")
    assert "No model beats the baseline" in capsys.readouterr().out
    answers, remarks = predicted(tmp_path / "out", path, capsys)
    assert (len(answers), list(answers)) == (ROWS, ["prediction", "warning"])
    assert "did not beat the baseline" in remarks


def test_a_challenge_uses_its_own_splits_and_gets_answers(tmp_path, capsys):
    random, states = np.random.default_rng(0), ["Ohio", "Utah", "Texas", "Maine"]
    for split, count in {"train": 40, "dev-0": 30, "test-A": 5}.items():
        pairs = [random.choice(states, 2, replace=False) for _ in range(count)]
        lines = [f"{split} {n}: signed in {a} under {b} law\n" for n, (a, b) in enumerate(pairs)]
        (folder := tmp_path / "laws" / split).mkdir(parents=True)
        (folder / "in.tsv").write_text("".join(lines))
        expected = "".join(f"{law}\n" for _, law in pairs)
        if split != "test-A":
            (folder / "expected.tsv").write_text(expected)
    record = run(tmp_path / "laws", tmp_path / "out")
    metrics = read_json(tmp_path / "out/metrics.json")
    assert (metrics["rows"], metrics["scored_rows"], metrics["best"]) == (40, 30, "mentions")
    assert record.metrics["test.accuracy"] == 1
    assert (tmp_path / "out/test-A/out.tsv").read_text() == expected
    answers, _ = predicted(tmp_path / "out", tmp_path / "laws/test-A", capsys)
    assert answers["prediction"].tolist() == expected.split()
    assert list(answers) == ["id", "prediction", "warning"]
    (tmp_path / "new.txt").write_text(
        "signed in Utah under Ohio law\r\n\r\nin Ohio under Maine law"
    )
    answers, _ = predicted(tmp_path / "out", tmp_path / "new.txt", capsys)
    assert answers["prediction"].tolist() == ["Ohio", "NONE", "Maine"]
    answers, _ = predicted(tmp_path / "out", tmp_path / "laws/test-A/in.tsv", capsys)
    assert answers["prediction"].tolist() == expected.split()
    (tmp_path / "loose/more").mkdir(parents=True)
    (tmp_path / "loose/a.txt").write_text("signed in Utah under Ohio law")
    (tmp_path / "loose/more/b.txt").write_text("signed in Ohio under Maine law")
    answers, _ = predicted(tmp_path / "out", tmp_path / "loose", capsys)
    assert answers.values[:, :2].tolist() == [["a.txt", "Ohio"], ["more/b.txt", "Maine"]]


@pytest.mark.parametrize("header", ["", "word\n"])
@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
def test_a_text_file_is_read_in_the_code_page_of_training(header, encoding, tmp_path, capsys):
    words = pd.DataFrame({"word": ["crčme", "crème"] * 2})  # the same bytes, in cp1250 and cp1252
    model = make_pipeline(TableEncoder(), KNNClassifier(k=1)).fit(words, ["east", "west"] * 2)
    about = {"columns": {"word": "text"}, "dialect": {"separator": ",", "encoding": "cp1250"}}
    save_model(model, tmp_path / "model.chalk", about)
    (tmp_path / "new.txt").write_text(f"{header}crčme\n", encoding)
    answers, _ = predicted(tmp_path / "model.chalk", tmp_path / "new.txt", capsys)
    assert answers["prediction"].tolist() == ["east"]


def test_a_test_file_is_read_as_the_training_file_was(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    answers = np.array(["yes", "no"] * 40 + ["maybe"] * 20)
    rows = pd.DataFrame({"said": answers, "x": random.normal(size=100), "y": answers == "yes"})
    rows[40:].to_csv(tmp_path / "train.csv", index=False)
    rows[:40].to_csv(tmp_path / "test.csv", index=False)  # alone, its answers look boolean
    monkeypatch.chdir(tmp_path)
    compare_command.main(Path("train.csv"), Path("out"), Path("test.csv"), target="y")
    metrics = read_json(tmp_path / "out/metrics.json")
    assert (metrics["scored_rows"], metrics["models"]["logistic"]["accuracy"]) == (40, 1)
    assert sorted(os.listdir(tmp_path)) == ["out", "test.csv", "train.csv"]  # noqa: PTH208


def test_the_report_follows_the_projects_theme(table, sandbox, monkeypatch):
    for name in ("dvc.yaml", "conf/pipeline.yaml"):
        sandbox.write(name, "")
    sandbox.write("conf/theme.yaml", 'colours: ["#123abc"]')
    monkeypatch.chdir(sandbox.root)
    page = compare(table[["size", "y"]], "y", models="naive_bayes", folds=2)._repr_html_()
    assert "%23123abc" in page
    assert "%230072b2" not in page


def test_a_foreign_folder_is_refused_before_any_work(tmp_path, monkeypatch):
    (tmp_path / "report.html").write_text("mine")
    monkeypatch.delattr(compare_command, "compare")
    for out, message in [(tmp_path, "did not make it"), (tmp_path / "report.html", "is a file")]:
        with pytest.raises(ChalklabError, match=message):
            compare_command.main(Path("rows.csv"), out, None)
    assert files_below(tmp_path) == ["report.html"]


def test_results_are_not_written_into_the_corpus(tmp_path):
    with pytest.raises(ChalklabError, match="inside the data"):
        compare_command.main(tmp_path, tmp_path / "out", None)


def test_a_model_remembers_how_its_file_was_written(table, tmp_path, capsys):
    rows = table.assign(y=table["size"] * 2)[["y", "size", "id"]].dropna()
    rows.to_csv(path := tmp_path / "rows.csv", index=False, header=False, sep=";", decimal=",")
    compare(path, "column_1", folds=2, keep="column_2").save(tmp_path / "out")
    (tmp_path / "new.csv").write_text("1,250;7\n")
    answers, _ = predicted(tmp_path / "out", tmp_path / "new.csv", capsys)
    assert answers["prediction"].item() == pytest.approx(2.5, abs=1e-3)


def fill(out, *names):
    with replacing_folder(out) as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("ours")


def test_a_second_run_drops_its_stale_files_and_keeps_the_users(tmp_path):
    fill(out := tmp_path / "out", "a", "models/stale")
    (out / "models/notes").write_text("mine")
    for _ in range(2):
        fill(out, "a", "b")
    assert files_below(out) == [".chalklab-files.json", "a", "b", "models/notes"]
    before = digest_path(tmp_path)
    with pytest.raises(ChalklabError, match="not Chalklab's to replace"):
        fill(out, "models/notes")
    assert digest_path(tmp_path) == before


def test_an_interrupted_run_leaves_the_last_results(tmp_path):
    fill(out := tmp_path / "out", "a")
    before = digest_path(tmp_path)
    with pytest.raises(KeyboardInterrupt), replacing_folder(out):
        raise KeyboardInterrupt
    assert digest_path(tmp_path) == before


def test_a_linked_folder_stays_linked_and_the_working_directory_stays_put(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    fill(tmp_path / "link", "a")
    assert (tmp_path / "real/a").exists()
    monkeypatch.chdir(tmp_path / "real")
    with pytest.raises(ChalklabError, match="working directory"):
        check_folder(tmp_path / "link")
