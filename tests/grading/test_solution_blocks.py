import json

import pytest
from nbformat import validate
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from chalklab.book.grading.solution_blocks import without_solutions
from chalklab.errors import ChalklabError

FUNCTION = """\
def area(r):
    ### BEGIN SOLUTION
    secret = 3.14159 * r < 9
    return secret
    ### END SOLUTION"""


def printing(source, text):
    return new_code_cell(source, outputs=[new_output("stream", text=text)])


def test_blocks_become_prompts_and_nothing_gives_them_away():
    highlighted = {"text/html": "<b>secret</b> = <i>3.14159</i> * r &lt; 9"}
    traceback = ["\x1b[31msecret\x1b[0m = 3.14159 * r < 9"]
    notebook = new_notebook(
        cells=[
            printing(FUNCTION, "secret"),
            printing("print(inspect.getsource(area))", FUNCTION),
            new_code_cell("Code(area)", outputs=[new_output("display_data", highlighted)]),
            new_code_cell("area('')", outputs=[new_output("error", traceback=traceback)]),
            new_code_cell("# BEGIN SOLUTION\r\nanswer = 'secret'\r\n# END SOLUTION"),
            printing("print(answer)", "secret"),
            new_markdown_cell(
                "Why?\n\n=== BEGIN SOLUTION ===\n![](attachment:a.png)\n=== END SOLUTION ===",
                attachments={"a.png": {"image/png": "secret"}},
            ),
            new_markdown_cell("A secret", metadata={"nbgrader": {"solution": True}}),
            new_code_cell("area(1)\n### BEGIN HIDDEN TESTS\nsecret\n### END HIDDEN TESTS"),
            new_markdown_cell("Write `### BEGIN SOLUTION` above an answer."),
            printing("area(2)", "True"),
        ]
    )
    before = json.dumps(notebook)
    student = without_solutions(notebook)
    validate(student)
    assert json.dumps(notebook) == before
    assert "secret" not in json.dumps(student)
    sources = [cell.source for cell in student.cells]
    assert sources[0] == "def area(r):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert sources[6:9] == ["Why?\n\nYOUR ANSWER HERE", "YOUR ANSWER HERE", "area(1)"]
    assert student.cells[9:] == notebook.cells[9:]


@pytest.mark.parametrize(
    ("sources", "is_shown"),
    [
        (["doubled = 2 * best", "doubled"], False),
        (["def report():\n    print(best)", "report()"], False),
        (["scores.append(best)", "scores"], False),
        (["best = 0", "best"], True),
    ],
)
def test_a_value_that_follows_from_a_solution_is_not_shown(sources, is_shown):
    solution = "for k in ks:\n    ### BEGIN SOLUTION\n    best = k\n    ### END SOLUTION"
    notebook = new_notebook(cells=[printing(each, "7") for each in [solution, *sources]])
    assert bool(without_solutions(notebook).cells[-1].outputs) == is_shown


@pytest.mark.parametrize("metadata", [{"nbgrader": {"solution": True}}, {"tags": ["solution"]}])
@pytest.mark.parametrize(
    "cell",
    [
        new_code_cell("secret = 1\n### BEGIN HIDDEN TESTS\nassert secret\n### END HIDDEN TESTS"),
        new_code_cell("# YOUR CODE HERE\nsecret = 1"),
        new_markdown_cell("A secret\n=== BEGIN MARK SCHEME ===\n1\n=== END MARK SCHEME ==="),
    ],
)
def test_an_answer_without_a_solution_block_goes_whatever_else_it_has(cell, metadata):
    student = without_solutions(new_notebook(cells=[cell | {"metadata": metadata}]))
    assert "secret" not in json.dumps(student)
    assert "HERE" in student["cells"][0]["source"]


@pytest.mark.parametrize(
    "cells",
    [
        [printing("!cat helper.py", FUNCTION)],
        [printing("f??", "def f(x):\n  ### BEGIN SOLUTION\n  return 7\n  ### END SOLUTION")],
        [
            new_code_cell("def f(x):\n  return 7", metadata={"nbgrader": {"solution": True}}),
            printing("f??", "Source:\ndef f(x):\n  return 7"),
        ],
    ],
)
def test_a_listing_of_a_module_or_of_a_short_solution_is_not_shown(cells):
    assert without_solutions(new_notebook(cells=cells)).cells[-1].outputs == []


@pytest.mark.parametrize("source", ["### BEGIN SOLUTION\nx = 1", "x = 1\n### END SOLUTION"])
def test_a_block_with_one_end_is_refused_and_not_published(source):
    with pytest.raises(ChalklabError, match=r"cell 2: \w+ SOLUTION has no"):
        without_solutions(new_notebook(cells=[new_code_cell(""), new_code_cell(source)]))
