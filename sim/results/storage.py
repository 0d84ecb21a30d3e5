"""The stored form of results: a zip file of one JSON document and some Parquet tables."""

import dataclasses
import json
import os
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sim.columns import Array, objects
from sim.errors import InputError
from sim.files import arrow_reader, replacing
from sim.results.tape import Columns

FORMAT_VERSION = 1


class Storable:
    """A result that can be saved. Its stored fields are its dataclass fields."""

    kinds: ClassVar[dict[str, type["Storable"]]] = {}

    def __init_subclass__(cls) -> None:
        Storable.kinds.setdefault(cls.__name__, cls)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file that `sim.load` opens, and return its path."""
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            document = provenance() | {"result": _encode(self, archive)}
            archive.writestr("result.json", json.dumps(document, indent=1), zipfile.ZIP_DEFLATED)
        return Path(path)

    def stored_fields(self) -> dict[str, Any]:
        assert dataclasses.is_dataclass(self)
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Storable":
        return cls(**fields)


def provenance() -> dict[str, Any]:
    from importlib.metadata import version

    libraries = "snapshot-sim", "numpy", "scipy", "simpy"
    return {"format": FORMAT_VERSION, "versions": {name: version(name) for name in libraries}}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved run, comparison, study, sweep or plan. Nothing in the file is executed."""
    try:
        with zipfile.ZipFile(path) as archive:
            document = json.loads(archive.read("result.json"))
            if document["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {document['format']}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade snapshot-sim."
                )
            return _decode(document["result"], archive)
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not a saved result ({error}).") from error


def _encode(value: Any, archive: zipfile.ZipFile | None) -> Any:
    """Return JSON data. What JSON lacks becomes ``{tag: data}``; without an archive, no tables."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else {"float": repr(value)}
    if isinstance(value, Storable):
        fields = {name: _encode(field, archive) for name, field in value.stored_fields().items()}
        return {type(value).__name__: fields}
    if isinstance(value, dict):
        if archive and value and all(isinstance(each, np.ndarray) for each in value.values()):
            return {"table": _write_table(value, archive)}
        return {"dict": [[_encode(key, None), _encode(v, archive)] for key, v in value.items()]}
    if isinstance(value, list):
        return [_encode(each, archive) for each in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), archive)}
    if isinstance(value, np.ndarray):
        return {"array": _encode(value.tolist(), None)}
    return {"datetime": value.isoformat()} if isinstance(value, datetime) else repr(value)


def _decode(data: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(data, list):
        return [_decode(each, archive) for each in data]
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    if tag == "table":
        return _read_table(content, archive)
    if tag in Storable.kinds:
        fields = {name: _decode(field, archive) for name, field in content.items()}
        return Storable.kinds[tag].from_stored(fields)
    return _MAKERS[tag](_decode(content, archive))


_MAKERS: dict[str, Any] = {
    "float": float,
    "dict": dict,
    "tuple": tuple,
    "array": np.array,
    "datetime": datetime.fromisoformat,
}


def _write_table(columns: Columns, archive: zipfile.ZipFile) -> dict[str, Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def arrow(values: Array) -> Any:
        flat = values.ravel()
        if flat.dtype == object:
            flat = [json.dumps(_encode(cell, None)) if cell is not None else None for cell in flat]  # type: ignore[assignment]
        cells = pa.array(flat)
        if values.ndim == 1:
            return cells
        return pa.FixedSizeListArray.from_arrays(cells, int(np.prod(values.shape[1:])))

    name = f"table-{len(archive.namelist())}.parquet"
    with archive.open(name, "w", force_zip64=True) as file:
        pq.write_table(pa.table({key: arrow(values) for key, values in columns.items()}), file)
    layout = {key: [values.dtype.str, values.shape] for key, values in columns.items()}
    return {"file": name, "columns": layout}


def _read_table(entry: dict[str, Any], archive: zipfile.ZipFile) -> Columns:
    import pyarrow.parquet as pq

    table = pq.read_table(arrow_reader(archive.read(entry["file"])))
    columns = {}
    for name, (dtype, shape) in entry["columns"].items():
        cells = table[name].combine_chunks()
        values = (cells.flatten() if len(shape) > 1 else cells).to_numpy(zero_copy_only=False)
        if np.dtype(dtype) == object:
            values = objects([text and _decode(json.loads(text), archive) for text in values])
        columns[name] = values.astype(dtype).reshape(shape)
    return columns
