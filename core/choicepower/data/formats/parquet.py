"""Parquet files."""

import io
from pathlib import Path

import pandas as pd

from choicepower.data.tables import refuse_if_large, refuse_if_many_bytes
from choicepower.errors import failing_as_input


def parquet_cells(path: Path, content: bytes) -> pd.DataFrame:
    """Its text is first read as a dictionary, since repeats take no room in the file."""
    import pyarrow as pa  # Slow to import.
    from pyarrow import compute, parquet

    source = f"Unpacked, {path}"
    with failing_as_input(f"Cannot read {path} as Parquet"):
        about = parquet.read_metadata(io.BytesIO(content))
        refuse_if_large(str(path), about.num_rows, about.num_columns)
        size = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        size += about.num_rows * sum(column.length for column in about.schema)
        refuse_if_many_bytes(source, size)
        flat = [x.name for x in about.schema.to_arrow_schema() if not pa.types.is_nested(x.type)]
        table = parquet.read_table(io.BytesIO(content), columns=flat, read_dictionary=flat)
        for k, column in enumerate(table.columns):
            if pa.types.is_dictionary(column.type):
                lengths = [
                    compute.binary_length(x.dictionary).take(x.indices) for x in column.chunks
                ]
                size += sum(compute.sum(each).as_py() or 0 for each in lengths)
                refuse_if_many_bytes(source, size)
                table = table.set_column(k, flat[k], column.cast(column.type.value_type))
        cells: pd.DataFrame = table.to_pandas()
    return cells
