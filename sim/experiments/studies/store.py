"""A sweep's finished blocks on disk, so that the same call picks up where it stopped."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError
from sim.experiments.studies.reruns import Reference
from sim.files import SCRATCH_PREFIX, replacing, tidied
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
    """``blocks/<cache key>/<first>-<stop>.sim``. A changed scenario has another key."""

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
        for left in list(self.folder.glob(f"blocks/*/{SCRATCH_PREFIX}*")):
            with tidied(left.parent):  # its key may never be written to again
                pass

    def write(self, key: str, block: StoredBlock) -> None:
        stop = block.first + len(block.columns["error"])
        block.save(self.folder / "blocks" / key / f"{block.first}-{stop}.sim")

    def read(self, key: str, scenario: Scenario) -> list[StoredBlock]:
        """Return a key's blocks, or discard them if the scenario now gives other results."""
        folder = self.folder / "blocks" / key
        blocks: list[StoredBlock] = []
        for path in sorted(folder.glob("*.sim")):
            with suppress(InputError):  # cut short by a power failure, say: it is run again
                blocks.append(load(path))
        if not blocks or not blocks[0].about["repeatable"]:
            return blocks
        worst = max(blocks, key=lambda block: np.nan_to_num(block.columns["error"]).max())
        if Reference.worst_of(0, self.seed, worst.first, worst.columns).holds([scenario]):
            return blocks
        shutil.rmtree(folder, ignore_errors=True)
        return []
