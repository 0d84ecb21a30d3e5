"""The cumulative error below a timeline's lanes."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from sim.results.text import format_error
from sim.viz import style
from sim.viz.downsample import Columns
from sim.viz.time_axis import Window, mark_durations, with_unit
from sim.viz.timeline_data import Arms


def draw_curves(ax: Axes, arms: Arms, window: Window) -> None:
    start, end = window
    key: style.Key = {}
    for arm in arms:
        times = Columns(arm.starts, window).edges
        times = np.unique(np.append(times, arms.scored_from).clip(start, end))
        times = np.minimum(times, arm.run.horizon)
        (line,) = ax.plot(times, arm.error_until(times), **style.series(arm.number))
        if len(arms) > 1:
            key[arm.name] = line
    low = min(arm.error_until(start) for arm in arms)
    high = reach = max(arm.error_until(end) for arm in arms)
    bounds = {arm.run.bound: arm for arm in arms if arm.run.bound is not None}
    for bound, arm in bounds.items():
        name = f"bound on the mean: {format_error(bound, arm.run.loss, arm.run.unit)}"
        if bound <= low + 8 * (reach - low) or not reach:  # a far one would flatten the curve
            high = max(high, bound)
        colour = style.MUTED if len(bounds) == 1 else arm.colour
        line = ax.axhline(bound, color=colour, ls=(0, (5, 3)), lw=0.9)
        key[name + ("" if low <= bound <= high else " (off the chart)")] = line
    room = (high - low) or high or 1.0
    ax.set(xlim=window, ylim=(low - 0.03 * room, low + 1.08 * room))
    arms.clock.mark(ax.xaxis, window)
    if arms.zero_one:
        mark_durations(ax.yaxis, "total time\nwrong", high, arms.clock.unit)
    else:
        label = with_unit(f"total {arms.error_name()}", arms.clock.unit)
        mark_durations(ax.yaxis, textwrap.fill(label, 20), high, None)
    style.add_key(ax, key, above=True)
