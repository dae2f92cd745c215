"""How a measurement's rows are stored."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

Texts = Sequence[str | None]


def to_parquet(labels: Mapping[str, Texts], metric: Sequence[str], value: Sequence[float], unit: Texts | None) -> bytes:
    texts = {**labels, "metric": metric, **({"unit": unit} if unit else {})}
    columns = [pl.Series(name, cells, pl.String) for name, cells in texts.items()]
    pl.DataFrame([*columns, pl.Series("value", value, pl.Float64)]).write_parquet(stored := io.BytesIO())
    return stored.getvalue()


def from_parquet(file: Path) -> pl.DataFrame:
    return pl.read_parquet(file.read_bytes())  # A path would be read as a pattern.
