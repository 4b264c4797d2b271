"""Files of Stata, SPSS, R and MATLAB, and archives, give what the same table gives as text.

The files in tests/data/formats were written by R, and those of MATLAB by the mat-io library.
"""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.io import savemat

import choicepower as cp

FORMATS = Path(__file__).parents[2] / "data" / "formats"
TABLE = pd.DataFrame(
    {"subject": ["zoë", "zoë", "bo", "bo"], "trial": [1, 2] * 2, "gain": [9.0, 8] * 2}
    | {"prob": [0.1, 0.7] * 2, "sure": [2.0, 5] * 2, "choice": ["A", "B", "", "A"]}
)
CODED = TABLE.assign(choice=[1, 0, np.nan, 1])
COLUMNS = ["participant", "a_x1", "a_p1", "a_x2", "a_p2", "b_x1", "choice"]
CSV = TABLE.to_csv(index=False).encode()


def read(source, **how):
    return cp.convert(cp.Data(source, **how)).to_frame()[COLUMNS].to_numpy().tolist()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(files, name="data.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return name


@pytest.mark.parametrize("name", ["answers.rds", "tibble.rds", "workspace.rda"])
def test_r(name):
    assert read(FORMATS / name) == read(TABLE)


def test_an_r_matrix_and_a_table_by_name():
    assert cp.read_problems(FORMATS / "matrix.rds").arrays["outcomes"][:, :, 0].tolist() == [
        [9, 2],
        [8, 5],
    ]
    with pytest.raises(cp.InputError, match="Found: age, hand"):
        read(FORMATS / "workspace.rda", sheet="people")


def test_stata_with_single_precision():
    CODED.astype({"prob": np.float32}).to_stata("data.dta", write_index=False, version=118)
    assert read("data.dta", codes="1=A,0=B") == read(TABLE)


@pytest.mark.parametrize("name", ["data.sav", "data.zsav"])
def test_spss_with_labels_and_a_declared_missing_value(name):
    labels = {"choice": {1: "risky", 0: "safe"}, "gain": {9: "the most"}}
    pyreadstat.write_sav(
        CODED.fillna(-9),
        name,
        compress=name.endswith("zsav"),
        variable_value_labels=labels,
        missing_ranges={"choice": [-9]},
    )
    assert read(name) == read(name, unlabelled=True, codes="1=A,0=B") == read(TABLE)


def test_matlab_in_its_usual_shapes():
    own, codes = CODED[:2].assign(subject=7), {"codes": "1=A,0=B"}
    vectors = {k: own[k].to_numpy() for k in ("gain", "prob", "sure", "choice")}
    shapes = {
        # A workspace also holds the last turn of its loops.
        "vectors": vectors | {"subject": 7, "decision": 0, "colour": [255, 0, 0]},
        "struct": {"subject": 7, "data": vectors},
        "array of structs": {"trials": own.to_records(index=False)},
        "cells": {"data": np.array([list(own), *own.to_numpy(object)], object)},
    }
    for name, variables in shapes.items():
        savemat("data.mat", variables, do_compression=True)
        assert read("data.mat", **codes) == read(own, **codes), name
    savemat("data.mat", {"results": own.to_numpy()})
    assert read("data.mat", header=list(own), **codes) == read(own, **codes)
    assert read(FORMATS / "hdf5.mat", **codes) == read(own, **codes)
    savemat("data.mat", {"practice": vectors, "main": vectors})
    with pytest.raises(cp.InputError, match="--sheet practice or main"):
        read("data.mat")


def test_archives():
    Path("data.csv.gz").write_bytes(gzip.compress(CSV))
    people = {
        f"study/{k}.csv": x.drop(columns="subject").to_csv(index=False)
        for k, x in TABLE.groupby("subject")
    }
    litter = {"__MACOSX/study/._bo.csv": "\0", "study/README.md": "Notes", "study/old/bo.csv": "x"}
    assert read("data.csv.gz") == read(zipped({"a.csv.gz": gzip.compress(CSV)})) == read(TABLE)
    assert sorted(read(zipped(people | litter))) == sorted(read(TABLE))
    jatos = {
        f"study_result_{k}/comp-result_{k}/data.txt": x.to_json(orient="records")
        for k, (_, x) in enumerate(TABLE.groupby("subject", sort=False))
    }
    assert read(zipped(jatos | {"metadata.json": "{}"})) == read(TABLE)
    with pytest.raises(cp.InputError, match=r"data.zip.a.csv, row 2, gain = 'x'"):
        read(zipped({"a.csv": CSV.replace(b"9.0", b"x", 1)}))


def test_what_only_its_own_program_opens_gets_advice():
    Path("1.txt").write_text("*** Header Start ***\nVersionPersist: 1\n", "utf-16")
    Path("1.edat3").write_bytes(b"\0\1")
    for file, advice in {
        "1.txt": "E-DataAid",
        "1.edat3": "E-DataAid",
        FORMATS / "table.mat": "writetable",
        zipped({"a.zip": ""}): "Unpack",
    }.items():
        with pytest.raises(cp.InputError, match=advice):
            read(file)


@pytest.mark.parametrize("suffix", ["dta", "sav", "rds", "rda", "mat", "zip", "csv.gz"])
def test_a_damaged_file_is_named(suffix):
    Path(name := f"data.{suffix}").write_bytes(gzip.compress(CSV)[:30])
    with pytest.raises(cp.InputError, match=f"Cannot (read|unpack) {name}"):
        read(name)


def test_what_unpacks_past_the_limit_is_refused():
    huge = bytes(257 * 2**20)
    Path("a.csv.gz").write_bytes(packed := gzip.compress(huge, 1))
    Path("a.rds").write_bytes(packed)
    savemat("a.mat", {"x": np.frombuffer(huge)}, do_compression=True)
    for name in ("a.csv.gz", "a.rds", "a.mat", zipped({"a.csv": huge}), FORMATS / "long_run.rds"):
        with pytest.raises(cp.InputError, match="over the limit of 256 MiB"):
            read(name)
