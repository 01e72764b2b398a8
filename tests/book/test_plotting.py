from types import SimpleNamespace

import matplotlib as mpl

from chalklab.book.findings import run_items
from chalklab.figures.theme import Theme

RESULTS = """
import pandas as pd

def growth(item):
    item.figure("growth", pd.Series([1, 4, 9]).plot(title="Growth"))
"""


def test_a_figure_drawn_through_pandas_follows_the_theme_alone(tmp_path):
    (tmp_path / "results.py").write_text(RESULTS)

    def picture():
        items = run_items(
            tmp_path, runs=SimpleNamespace(), seed=0, theme=Theme(colours=["#123456"])
        )
        return items["growth"]["figures"]["growth.svg"]

    usual = picture()
    assert "#123456" in usual
    with mpl.rc_context({"axes.grid": True, "lines.linewidth": 9}):
        assert picture() == usual


def test_an_item_does_not_draw_over_what_an_earlier_one_left_open(tmp_path):
    def picture(folder, code):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "results.py").write_text(code)
        items = run_items(tmp_path / folder, runs=SimpleNamespace(), seed=0, theme=Theme())
        return items["growth"]["figures"]["growth.svg"]

    sketch = "def sketch(item):\n    pd.Series([9, 0, 9]).plot()\n"
    assert picture("after", sketch + RESULTS) == picture("alone", RESULTS)
