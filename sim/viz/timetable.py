"""A calendar's waits, as a week's grid for each label."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from sim.errors import InputError
from sim.results.timetable import DAYS, Timetable
from sim.viz import style
from sim.wall_clock import DAY, HOUR

MOST_PANELS = 6
_TICKS = {60: "1 min", 300: "5 min", 900: "15 min", HOUR: "1 h", 4 * HOUR: "4 h", 12 * HOUR: "12 h"}
_TICKS |= {days * DAY: f"{days} d" for days in (1, 3, 7, 28)}


def timetable(result: Timetable, figure: Any, stream: Any = None, title: str | None = None) -> Any:
    """Draw the table of one stream of a fleet, or by default the pooled one."""
    if not isinstance(figure, Figure):
        raise InputError("A calendar lays out a whole figure. Pass an empty Figure as ax, or none.")
    waits, names = result.week(stream), style.briefs(result.labels[:MOST_PANELS])
    figure.set_size_inches(style.SIZE[0], 0.9 + 1.8 * len(names))
    axes = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    scale = LogNorm(waits.min(), max(waits.max(), 2 * waits.min()))
    for ax, name, week in zip(axes, names, waits.T, strict=False):
        cells = week.reshape(7, -1)
        image = ax.pcolormesh(
            np.linspace(0, 24, cells.shape[1] + 1), range(8), cells, norm=scale, cmap="cividis_r"
        )
        ax.set_title(style.literal(f"After seeing {name}"), size=10, weight="normal")
        ax.set_yticks(np.arange(7) + 0.5, DAYS)
        ax.set_xticks(range(0, 25, 3), [f"{hour:02}:00" for hour in range(0, 25, 3)])
        ax.set_ylim(7, 0)
    more = f" (the first {MOST_PANELS} labels)" * (len(result.labels) > MOST_PANELS)
    axes[-1].set_xlabel(f"time of the look{more}")
    bar = figure.colorbar(image, ax=axes, label="wait until the next look", aspect=12 * len(names))
    shown = [tick for tick in _TICKS if scale.vmin <= tick <= scale.vmax]  # type: ignore[operator]
    bar.set_ticks(shown, labels=[_TICKS[tick] for tick in shown])
    bar.minorticks_off()
    heading = style.wrapped(title or result.headline, 72 * style.SIZE[0] - 24, 12)
    figure.suptitle(heading, x=0.02, ha="left")
    return axes
