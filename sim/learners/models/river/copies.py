"""Copies of River models. One is made for each deployment, so they have to be quick."""

import copy
import copyreg
import io
import pickle
import sys
from contextlib import suppress
from typing import Any


class Copier:
    def __init__(self) -> None:
        self._picklable = True
        # These statistics are most of a regression tree, and only learning reads them.
        module = sys.modules.get("river.tree.splitter")
        kinds = (module.EBSTSplitter, module.TEBSTSplitter, module.QOSplitter) if module else ()
        self._without_splitters = copyreg.dispatch_table | dict.fromkeys(kinds, _nothing)

    def whole(self, model: Any) -> Any:
        return self._copy(model, copyreg.dispatch_table)

    def for_predicting(self, model: Any) -> Any:
        return self._copy(model, self._without_splitters)

    def _copy(self, model: Any, reducers: Any) -> Any:
        if self._picklable:  # several times faster than deepcopy, but lambdas defeat it
            with suppress(pickle.PicklingError, AttributeError, TypeError):
                pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
                pickler.dispatch_table = reducers
                pickler.dump(model)
                return pickle.loads(pickled.getvalue())
            self._picklable = False
        return copy.deepcopy(model)


def _nothing(splitter: Any) -> tuple[Any, ...]:
    return object, ()
