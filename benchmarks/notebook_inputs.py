"""Inputs of the notebook benchmark: a generated course, planted changes and unseeded outputs.

The planters read an output with patterns of their own, and share no code with the check.
"""

import copy
import re

import nbformat
import numpy as np
from nbclient import NotebookClient

LAB = """
import time, warnings
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn import datasets, linear_model, metrics, model_selection, neighbors
---
X, y = datasets.make_classification(2000, 6, random_state=SEED)
table = pd.DataFrame(X, columns=list("abcdef")).assign(kind=np.where(y, "weed", "crop"))
table.head()
---
table.describe()
---
table["kind"].value_counts()
---
model = linear_model.LogisticRegression().fit(X, y)
model.coef_
---
print(metrics.classification_report(y, model.predict(X), target_names=["crop", "weed"]))
---
start = time.perf_counter()
for k in (1, 5, 25, 125):
    scores = model_selection.cross_val_score(neighbors.KNeighborsClassifier(k), X, y)
    print(f"k = {k}: accuracy {scores.mean():.4f}")
print(f"{time.perf_counter() - start:.3f} s")
---
warnings.warn("this will be removed", FutureWarning)
X.mean(), np.linalg.cond(X[:, :2])
---
plt.plot(np.sort(X[:, 0]))
"""


def write_course(folder, count=8):
    """Write notebooks whose stored outputs look as if older libraries had printed them."""
    folder.mkdir()
    for seed in range(count):
        sources = LAB.replace("SEED", str(seed)).strip().split("\n---\n")
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
        NotebookClient(notebook, kernel_name="python3", record_timing=False).execute()
        text = re.sub(r"np\.float64\(([^()]*)\d\d\)", r"\g<1>19", nbformat.writes(notebook))
        (folder / f"lab{seed}.ipynb").write_text(text.replace("640x480", "432x288"), "utf-8")
    return folder


# Lines that hold timings, dates, addresses, types or the objects of a plot, and so no results.
_NO_RESULT = re.compile(r"(?i)loop|time|date|dtype|memory|<\w|warn|Text\(|\d s$|rows [x×]")
# Not an exponent, since 0e+01 is still zero, and 1e-18 is rounding noise like 1e-19.
_NUMBER = re.compile(r"(?<![\w.])(?<!\de[-+])\d+(?:\.\d+)?(?![\w.])")
_WORD = re.compile(r"\b(?!array\b)[A-Za-z]{3,}\b")


def _texts(cell):
    """Yield where a cell's printed text and plain values are. A table's text is left alone."""
    for output in cell["outputs"]:
        if output.get("name") == "stdout":
            yield output, "text"
        elif list(output.get("data", {})) == ["text/plain"]:
            yield output["data"], "text/plain"


def _choose(cell, pattern, rng):
    found = [
        (holder, key, match)
        for holder, key in _texts(cell)
        for line in re.finditer(".+", holder[key])
        if not _NO_RESULT.search(line[0])
        for match in pattern.finditer(holder[key], *line.span())
    ]
    return rng.choice(found) if found else None


def _replace(holder, key, span, new):
    holder[key] = holder[key][: span[0]] + new + holder[key][span[1] :]


def _other_digit(text, rng):
    """Change one of the first five significant digits by one, which is beyond any noise."""
    places = [m.start() for m in re.finditer(r"\d", text)]
    significant = [at for at in places if re.search("[1-9]", text[: at + 1])] or places[-1:]
    at = rng.choice(significant[:5])
    return text[:at] + str(int(text[at]) + (1 if text[at] != "9" else -1)) + text[at + 1 :]


def _editable(notebook, number):
    cells = list(notebook["cells"])
    cells[number - 1] = copy.deepcopy(cells[number - 1])
    return notebook | {"cells": cells}, cells[number - 1]


def _planter(pattern, change):
    def plant(notebook, number, rng):
        edited, cell = _editable(notebook, number)
        if not (chosen := _choose(cell, pattern, rng)):
            return None
        holder, key, match = chosen
        _replace(holder, key, match.span(), change(match[0], rng))
        return edited, number, "changed"

    return plant


def _table_cell(notebook, number, rng):
    edited, cell = _editable(notebook, number)
    found = [
        (output["data"], match)
        for output in cell["outputs"]
        for match in re.finditer(
            r"<td>\s*-?([\d.]*\d|[A-Za-z ]+)\s*</td>", output.get("data", {}).get("text/html", "")
        )
    ]
    if not found:
        return None
    data, match = rng.choice(found)
    new = _other_digit(match[1], rng) if match[1][-1].isdigit() else "zebra"
    _replace(data, "text/html", match.span(1), new)
    return edited, number, "changed"


def _stale_sentence(notebook, number, rng):
    """Store a number that is a tenth off, and quote it rounded, cut or as a percentage."""
    edited, cell = _editable(notebook, number)
    chosen = _choose(cell, re.compile(r"(?<![\w.])\d+\.\d{3,}(?![\w.])"), rng)
    if not chosen or float(chosen[2][0]) < 0.25:  # or two decimals could fit both values
        return None
    holder, key, match = chosen
    value = float(old := f"{float(match[0]) * 1.1:.{len(match[0].partition('.')[2])}f}")
    _replace(holder, key, match.span(), old)
    forms = [f"{value:.3f}", old[: old.index(".") + 3], *([f"{value:.1%}"] if value < 1 else [])]
    sentence = f"So the result is {rng.choice(forms)}, as expected."
    edited["cells"].insert(number, {"cell_type": "markdown", "source": sentence, "metadata": {}})
    return edited, number + 1, "stale"


# Each returns the edited notebook with the cell and status to expect, or None if it cannot.
PLANTERS = {
    "a digit": _planter(_NUMBER, _other_digit),
    "a word": _planter(_WORD, lambda word, rng: "zebra"),
    "a table's cell": _table_cell,
    "a stale sentence": _stale_sentence,
}

# What each cell of a notebook prints.
UNSEEDED = {
    "1 normal number": lambda rng: [rng.normal(size=1)],
    "100 normal numbers": lambda rng: list(rng.normal(size=(5, 20))),
    "30 correlated numbers": lambda rng: [np.cumsum(rng.normal(size=30))],
    "20 log-normal numbers": lambda rng: list(rng.lognormal(0, 2, (4, 5))),
    "10 Cauchy numbers": lambda rng: list(rng.standard_cauchy((5, 2))),
    "5 small p-values": lambda rng: [10 ** -rng.uniform(2, 10, 5)],
    "an accuracy near 1": lambda rng: [rng.binomial(30, 0.999, 1) / 30],
    "50 rare counts": lambda rng: list(rng.poisson(0.02, (10, 5)).astype(float)),
    "a fit that seldom fails": lambda rng: [rng.normal(size=3) + 1000 * (rng.random() < 0.025)],
}
