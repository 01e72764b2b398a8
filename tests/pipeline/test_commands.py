"""Bad input to any command gets one line and a non-zero exit, and nothing is lost."""

import sys

import pytest
import yaml

from chalklab.cli import main
from chalklab.data.dataset import Dataset
from chalklab.files import digest_path
from chalklab.pipeline.config_files import load_settings
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import configure, prepare

TABLE = "size,kind\n" + "".join(f"{n}.5,{'ab'[n % 2]}\n" for n in range(40))


@pytest.fixture
def here(sandbox, monkeypatch):
    monkeypatch.chdir(sandbox.root)
    sandbox.write("data.csv", TABLE)
    sandbox.write("full/notes.txt", "mine")
    sandbox.write("broken.chalk", "not a model")
    return sandbox


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare absent.csv --target kind --out o", "absent.csv does not exist"),
        ("compare data.csv --target knid --out o", "Did you mean 'kind'?"),
        ("compare data.csv --out o", "--target must name the column"),
        ("compare data.csv --target kind --out full", "Chalklab did not make it"),
        ("compare data.csv --target kind --out o --folds 1", "--folds must be"),
        ("compare data.csv --target kind --out o --test absent.csv", "absent.csv does not exist"),
        ("predict broken.chalk data.csv", "broken.chalk"),
        ("predict broken.chalk data.csv --trust no.Such", "--trust names a class"),
        ("explain absent.chalk word", "absent.chalk"),
        ("init full", "full is not empty"),
        ("init data.csv", "data.csv is not empty"),
        ("init new --target kind", "--target needs --data"),
        ("init new --data data.csv", "--target must name"),
        ("init new --data data.csv --target knid", "Did you mean 'kind'?"),
        ("init new --data data.csv --target kind --group absent", "no column 'absent'"),
        ("run model=knn", "not in a Chalklab project"),
        ("fetch", "not in a Chalklab project"),
        ("verify", "not in a Chalklab project"),
    ],
)
def test_bad_input(here, capsys, command, message):
    before = digest_path(here.root), sorted(here.root.iterdir())
    assert main(command.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("chalklab: error: ")
    assert message in line
    assert (digest_path(here.root), sorted(here.root.iterdir())) == before


def test_an_unknown_option_is_one_line(here, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "data.csv", "--out", "o", "--colour"])
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_help_loads_no_library(sandbox):
    output = sandbox.run(sys.executable, "-X", "importtime", "-m", "chalklab", "--help")
    assert "usage: chalklab" in output
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "hydra", "yaml"}


@pytest.mark.parametrize(
    ("file", "target", "name"),
    [
        ("Żółte kwiaty (1).csv", "${oc.env:HOME}", "zolte_kwiaty_1"),
        ("2024.csv", "no", "data_2024"),
        ("(aux).csv", "kind", "data_aux"),
    ],
)
def test_init_keeps_a_users_names_as_text(here, file, target, name):
    here.write(file, TABLE.replace("kind", target))
    assert main(["init", "new", "--data", file, "--target", target, "--folds", "3"]) == 0
    project = Project(here.root / "new")
    assert yaml.safe_load((project.conf / "pipeline.yaml").read_bytes())["comparisons"] == [name]
    configure.main(project)
    prepare.main(project, name)
    settings = load_settings(project.config / "comparisons" / f"{name}.yaml")["settings"]
    assert (settings["target"], settings["folds"]) == (target, 3)
    assert list(Dataset.load(project.dataset(name)).table) == ["size", target]


def test_dropping_a_column_gets_past_its_unreadable_cell(here, capsys):
    rows = [f"{n}.5,{'1O.5' if n == 7 else n % 9},{'ab'[n % 2]}\n" for n in range(40)]
    here.write("data.csv", "size,dose,kind\n" + "".join(rows))
    command = ["init", "new", "--data", "data.csv", "--target", "kind"]
    assert main(command) == 1
    assert "'1O.5'" in capsys.readouterr().err
    assert main([*command, "--drop", "Dose"]) == 0
