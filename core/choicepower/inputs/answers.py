"""A table's answers: letters, counts or rates of the options, or numbers."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from choicepower.errors import InputError
from choicepower.interfaces.arrays import Floats
from choicepower.reading.numbers import MISSING
from choicepower.reading.tables import Table, texts
from choicepower.reading.validation import faults_under, raise_faults, validated_numbers
from choicepower_schemas.choices import NUMERIC_ANSWERS, choice_schema, tally_schema


def numeric_answers(table: Table) -> Floats:
    return validated_numbers(table, NUMERIC_ANSWERS).to_numpy()


def chosen_options(table: Table, of_problems: Sequence[str], options: int) -> Floats:
    columns, letters = set(table.cells.columns) - set(of_problems), ascii_lowercase[:options]
    counts, rates = ([f"{x}_{what}" for x in letters] for what in ("count", "rate"))
    forms = [form for form in (["choice"], counts, rates) if columns & set(form)]
    given = [rate for rate in rates if rate in columns]
    if len(forms) != 1 or 0 < len(given) < options - 1:
        numbers = " Its column answer needs a model of numbers." * ("answer" in columns)
        raise InputError(
            f"{table.source} needs exactly one of: a column choice "
            f"({' or '.join(letters.upper())}), the columns {' and '.join(counts)}, or the columns "
            f"n and {' and '.join(rates[:-1])}. Or name it with --map choice=COLUMN.{numbers}"
        )
    if "choice" in columns:
        return _from_letters(table, options)
    for column in sorted(columns - {*counts, *rates}):
        if re.fullmatch(r"[a-z]_(count|rate)", column) and column[0] == chr(ord("a") + options):
            raise InputError(f"{table.source} has {column}, but only {options} options. Add it.")
    if forms == [counts]:
        return validated_numbers(table, tally_schema(counts)).to_numpy()
    numbers_of = validated_numbers(table, tally_schema(["n", *given], options))
    shares = numbers_of.reindex(columns=rates).to_numpy()
    shares = np.where(np.isnan(shares), np.maximum(1 - np.nansum(shares, 1), 0)[:, None], shares)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True) * numbers_of[["n"]].to_numpy())


def _from_letters(table: Table, options: int) -> Floats:
    letters = texts(table.cells["choice"], lambda x: "" if x.lower() in MISSING else x.lower())
    faults = faults_under(choice_schema(options), letters.to_frame("choice"))
    if faults:
        raise_faults(table, faults)
    return np.column_stack([letters == x for x in ascii_lowercase[:options]]).astype(float)
