"""The stored form of results: a zip file of one JSON document and some Parquet tables."""

import dataclasses
import json
import math
import os
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import numpy as np

from sim.errors import InputError
from sim.files import replacing
from sim.results import parquet
from sim.results.buffer import Columns
from sim.results.recipe import Recipe, Repeatable, versions

FORMAT_VERSION = 1
MAX_BYTES = 8 * 10**9
"""The limit on a result's JSON and columns in memory, which can far exceed the file's size."""


class Storable(Repeatable):
    """A result that can be saved. Its stored fields are its dataclass fields."""

    kinds: ClassVar[dict[str, type["Storable"]]] = {}

    def __init_subclass__(cls) -> None:
        Storable.kinds.setdefault(cls.__name__, cls)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file that `sim.load` opens, and return its path."""
        packer = _Packer()
        document = provenance() | {"result": packer.encode(self), "zones": packer.zones}
        document["recipe"] = self.recipe and dataclasses.asdict(self.recipe)
        text = json.dumps(document)
        layouts = map(parquet.layout_of, packer.tables.values())
        _check_size(path, len(text) + sum(map(parquet.bytes_of, layouts)))
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, columns in packer.tables.items():
                with archive.open(name, "w", force_zip64=True) as file:
                    parquet.write_table(columns, file, _Packer(inline=True).encode)
            archive.writestr("result.json", text, zipfile.ZIP_DEFLATED)
        return Path(path)

    def stored_fields(self) -> dict[str, Any]:
        assert dataclasses.is_dataclass(self)
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Storable":
        return cls(**fields)


def provenance() -> dict[str, Any]:
    return {"format": FORMAT_VERSION, "versions": versions()}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved result of any kind. Nothing in the file is executed.

    Parameters
    ----------
    path
        A file that a result's ``save`` or ``--save`` wrote.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> load(scenario.run(seed=7).save("door.sim")).seed
    7
    """
    with open(path, "rb") as file:
        try:
            return _unpack(path, zipfile.ZipFile(file))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib, JSON and Arrow each have several of their own
            raise InputError(f"{path} is damaged, or is not a saved result ({error}).") from error


def _check_size(path: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} takes {size / 1e9:,.1f} GB unpacked, and the limit for a stored result is "
            f"{MAX_BYTES / 1e9:g} GB. Store a shorter run, or one made with record=False."
        )


class _Packer:
    """Encodes values as JSON data, other types as ``{tag: data}``, and collects the tables."""

    def __init__(self, *, inline: bool = False) -> None:
        self._inline = inline
        self.tables: dict[str, Columns] = {}
        self.zones: dict[str, str] = {}
        """Each date's time zone. An ISO date's offset does not say when the clocks change."""

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": repr(value)}
        if isinstance(value, Storable):
            fields = {name: self.encode(field) for name, field in value.stored_fields().items()}
            return {type(value).__name__: fields}
        if isinstance(value, dict):
            if not self._inline and _is_table(value):
                self.tables[name := f"table-{len(self.tables)}.parquet"] = value
                return {"table": {"file": name, "columns": parquet.layout_of(value)}}
            return {"dict": [[self.encode(key), self.encode(each)] for key, each in value.items()]}
        if isinstance(value, list):
            return [self.encode(each) for each in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, np.ndarray):
            return {"array": self.encode(value.tolist())}
        if not isinstance(value, datetime):
            return repr(value)
        if isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
            self.zones[value.isoformat()] = value.tzinfo.key
        return {"datetime": value.isoformat()}


def _is_table(value: dict[Any, Any]) -> bool:
    arrays = all(type(k) is str and isinstance(v, np.ndarray) and v.ndim for k, v in value.items())
    return arrays and len(set(map(len, value.values()))) == 1


def _unpack(path: object, archive: zipfile.ZipFile) -> Storable:
    _check_size(path, sum(entry.file_size for entry in archive.infolist()))
    sizes = [archive.getinfo("result.json").file_size]

    def measured(data: dict[str, Any]) -> dict[str, Any]:
        if data.keys() == {"file", "columns"}:
            sizes.append(parquet.bytes_of(data["columns"]))
        return data

    def date(text: str) -> datetime:
        moment, zone = datetime.fromisoformat(text), document.get("zones", {}).get(text)
        return moment.astimezone(ZoneInfo(zone)) if zone else moment

    makers: dict[str, Any] = {"float": float, "dict": dict, "tuple": tuple, "array": np.array}
    makers["datetime"] = date

    def decode(data: Any) -> Any:
        if isinstance(data, list):
            return [decode(each) for each in data]
        if not isinstance(data, dict):
            return data
        [(tag, content)] = data.items()
        if tag == "table":
            return parquet.read_table(archive.read(content["file"]), content["columns"], decode)
        if tag in Storable.kinds:
            return Storable.kinds[tag].from_stored({k: decode(v) for k, v in content.items()})
        return makers[tag](decode(content))

    document = json.loads(archive.read("result.json"), object_hook=measured)
    if document["format"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {document['format']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade snapshot-sim."
        )
    _check_size(path, sum(sizes))
    if not isinstance(result := decode(document["result"]), Storable):
        raise ValueError("it holds no result")
    if recipe := document.get("recipe"):
        vars(result)["recipe"] = Recipe(**recipe)
    return result
