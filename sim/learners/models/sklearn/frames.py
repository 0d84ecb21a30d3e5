"""A stream's table as a data frame again, with the types that its columns had."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from sim.arrays import Array


def frame(
    x: Array, names: Sequence[Any], types: Sequence[Any] | None, text_as_category: bool = False
) -> Any:
    import pandas as pd

    if x.dtype.kind in "biuf" and all(each is x.dtype for each in types or ()):
        return pd.DataFrame(x, columns=list(names))
    columns = list(map(_typed, x.T, types or ()))
    if text_as_category:
        columns = [pd.Categorical(each) if each.dtype.kind == "O" else each for each in columns]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def with_values(dtype: Any, values: Array) -> Any:
    """Widen a category type: a history can hold categories that the stream does not."""
    if (known := getattr(dtype, "categories", None)) is None:
        return dtype
    present = (each for each in values.tolist() if each is not None and each == each)
    wider = dict.fromkeys([*known, *present])
    return dtype if len(wider) == len(known) else type(dtype)(list(wider), dtype.ordered)


def _typed(values: Array, dtype: Any) -> Any:
    import pandas as pd

    if (categories := getattr(dtype, "categories", None)) is not None:
        codes = {category: code for code, category in enumerate(categories.tolist())}
        found = [codes.get(value, -1) for value in values.tolist()]
        return pd.Categorical.from_codes(found, dtype=dtype)
    with suppress(TypeError, ValueError):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            with np.errstate(invalid="ignore"):
                typed = values.astype(dtype)
            if dtype.kind == "f" or (typed == values).all():  # or a gap or a fraction is lost
                return typed
        elif dtype is not None:
            return pd.Series(values, dtype=values.dtype).astype(dtype)
    return pd.Series(values).infer_objects()
