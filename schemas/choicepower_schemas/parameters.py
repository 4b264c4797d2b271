"""Parameter vectors, one column per parameter: a pilot study's estimates, for instance."""

from collections.abc import Mapping

import pandera.pandas as pa

from choicepower_schemas.columns import finite_number


def parameter_schema(domains: Mapping[str, tuple[float, float]]) -> pa.DataFrameSchema:
    return pa.DataFrameSchema(
        {
            name: finite_number(
                pa.Check.in_range(low, high, error=f"must be in the domain [{low:g}, {high:g}]")
            )
            for name, (low, high) in domains.items()
        }
    )
