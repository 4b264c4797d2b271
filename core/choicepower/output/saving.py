"""Tables as CSV or LaTeX, and figures as PNG, SVG or PDF. Users' text stays text in each."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from choicepower.data.numbers import AMBIGUOUS
from choicepower.data.tables import MISTAKABLE, distinct_cells
from choicepower.output.files import PLOT_SUFFIXES, TABLE_SUFFIXES, atomically, checked_path
from choicepower.output.plots import Figure

TO_GUARD = re.compile(rf"^(?![+-]?\d*[.,]?\d+$){MISTAKABLE}")
"""A plain number is safe."""
IN_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def save_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table to a file, whole or not at all.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe, which our reader
    drops. Whole numbers have no decimal point, and 1.125 becomes 1.1250, which cannot be taken for
    a thousand.

    Args:
        table: Any DataFrame, such as a result's `to_frame()`. Its index is not written.
        path: The file. Its name ends in `.csv`, or in `.tex` for LaTeX with the booktabs package.

    Examples:
        >>> import choicepower as cp
        >>> cp.save_table(cp.datasets.load("holt-laury-2002").to_frame(), "problems.csv")
        >>> len(cp.read_problems("problems.csv"))
        10
    """
    file = checked_path(Path(path), TABLE_SUFFIXES)
    with atomically(file) as unfinished:
        if file.suffix.lower() == ".tex":
            unfinished.write_text(to_latex(table), encoding="utf-8")
        else:
            csv_cells(table).to_csv(unfinished, index=False, compression=None)


def save_plot(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, whole or not at all.

    Args:
        figure: Any matplotlib figure, such as a result's `plot()`.
        path: The file. Its name ends in `.png`, `.svg` or `.pdf`.

    Examples:
        >>> from pathlib import Path
        >>> import choicepower as cp
        >>> cp.save_plot(cp.simulate("holt-laury-2002").plot(), "choices.svg")
        >>> Path("choices.svg").exists()
        True
    """
    file = checked_path(Path(path), PLOT_SUFFIXES)
    with atomically(file) as unfinished:
        figure.savefig(unfinished, format=file.suffix[1:].lower(), dpi=150)


def to_latex(table: pd.DataFrame) -> str:
    """A tabular for the booktabs package."""
    sides = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    header, *rows = (
        " & ".join(map(_in_latex, row)) + r" \\"
        for row in [tuple(table.columns), *table.itertuples(index=False)]
    )
    lines = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *lines, r"\end{tabular}", ""])


def csv_cells(table: pd.DataFrame) -> pd.DataFrame:
    columns = {k: _for_csv(column) for k, (_, column) in enumerate(table.items())}
    header = [TO_GUARD.sub("'", str(name)) for name in table.columns]
    return pd.DataFrame(columns).set_axis(header, axis=1)


def _for_csv(column: pd.Series[Any]) -> Any:
    if column.dtype.kind == "b":
        return column.array
    codes, distinct = distinct_cells(column)
    return pd.Series(list(map(_in_csv, distinct)), dtype=object).array.take(codes)


def _in_csv(cell: Any) -> str:
    if isinstance(cell, str):
        return TO_GUARD.sub("'", cell)
    if pd.isna(cell) is True:
        return ""
    if not isinstance(cell, float):
        return str(cell)
    written = repr(float(cell) + 0).removesuffix(".0")
    return written + "0" if re.match(f"-?{AMBIGUOUS}", written) else written


def _in_latex(cell: Any) -> str:
    if pd.isna(cell) is True:
        return "--"
    if not isinstance(cell, float):
        return str(cell).translate(IN_LATEX)
    short = f"{cell:.12g}"
    written = short if len(short) <= 8 else f"{cell:.2f}" if abs(cell) >= 100 else f"{cell:.4g}"
    return re.sub("^-", "$-$", written)
