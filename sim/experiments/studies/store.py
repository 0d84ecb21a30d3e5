"""A sweep's finished blocks on disk, so that the same call picks up where it stopped."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim.engine.randomness import chosen_seed
from sim.errors import InputError
from sim.files import replacing
from sim.results.buffer import Columns
from sim.results.storage import Storable, load, provenance


@dataclass(frozen=True, eq=False)
class StoredBlock(Storable):
    settings: dict[str, Any]
    seed: int
    first: int
    columns: Columns
    about: dict[str, Any]


class Store:
    """``blocks/<fingerprint>/<first>-<stop>.sim``. A changed scenario has another fingerprint."""

    def __init__(self, folder: str | os.PathLike[str], seed: int | None) -> None:
        self.folder = Path(folder)
        record = self.folder / "sweep.json"
        if seed is None and record.exists():
            try:
                seed = json.loads(record.read_bytes())["seed"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{record} is damaged. Give the sweep's seed again.") from None
        self.seed = chosen_seed(seed)
        with replacing(record) as scratch:
            scratch.write_text(json.dumps(provenance() | {"seed": self.seed}, indent=1))

    def write(self, key: str, block: StoredBlock) -> None:
        stop = block.first + len(block.columns["error"])
        block.save(self.folder / "blocks" / key / f"{block.first}-{stop}.sim")

    def read(self, key: str) -> Iterator[StoredBlock]:
        for path in (self.folder / "blocks" / key).glob("*.sim"):
            try:
                yield load(path)
            except InputError:
                continue  # cut short by a power failure, say: it is simply run again
