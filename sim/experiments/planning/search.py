"""The search for the cheapest option: a scan from few labels to many, then moves from the best."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from sim.experiments.planning.judging import beats, meets
from sim.experiments.planning.ladders import OCTAVE
from sim.experiments.planning.trials import Allowance, Option, Trials
from sim.results.plan import Goal
from sim.results.run import Run

MANY_QUERIES = 5_000
"""A learner that collects a batch gains nothing for many octaves, so no scan gives up sooner."""
CONFIRMING = 2
"""The effort on fresh seeds, as a multiple of that in the search."""


@dataclasses.dataclass
class Search:
    """After `run`, or when it runs out of time, `best` is the answer so far."""

    goal: Goal
    trials: Trials
    fresh: Trials
    """On another seed, to confirm what the search has picked."""
    allowance: Allowance
    free: list[Option]
    kinds: list[str]
    gaps: list[float]
    intervals: list[float]
    """The retraining intervals, if they are to be chosen. Like the gaps, they are falling."""
    constant: Run
    """A recorded run with a constant prediction, which shows how the truth changes."""
    best: Option | None = None
    """The cheapest option; with a target, the cheapest that fresh runs have confirmed."""

    def run(self) -> None:
        if self.goal.target is None:
            self._make_cheapest()
        else:
            self._meet_target()

    def rough_answer(self) -> Option:
        """Return the best option of one scan."""
        scanned = self._scan(self.kinds[0])
        return min(scanned, key=self.trials.mean) if self.goal.target is None else scanned[-1]

    def closest(self) -> Option:
        """Return the option with the fewest labels of those that score about the best."""
        means = {option: self.trials.mean(option) for option in self.trials.tallies}
        lowest = min(means.values())
        close = [option for option, mean in means.items() if mean <= lowest + 0.02 * abs(lowest)]
        return max(close, key=lambda option: option.gap or math.inf)

    def confirms(self, option: Option) -> bool:
        return meets(self.fresh, option, self.goal, CONFIRMING)

    def _adopt(self, option: Option) -> None:
        self.best = self.allowance.answer = option

    def _make_cheapest(self) -> None:
        self._adopt(min(self.free, key=self.trials.mean))
        leader = self._descend(self._scan(self.kinds[0], adopting=True))
        self._adopt(self._winner([*self.free, leader]))
        self._fill_curve(leader)

    def _meet_target(self) -> None:
        for option in self.free:
            if self._meets(option) and self.confirms(option):
                self._adopt(option)
                break
        scanned = self._scan(self.kinds[0])  # even if no labels will do, to show what they buy
        if self.best:
            return
        start = scanned[-1]
        if not self._meets(start) and not self._meets(start := self._descend(scanned)):
            return
        self._improve(start)
        tried = {(start.name, start.retrain)}
        while self.best and (rivals := [o for o in self._rivals(self.best) if o[::2] not in tried]):
            tried.add(rivals[0][::2])
            if self._meets(rivals[0]):
                self._improve(rivals[0])
        self._fill_curve(self.best or start)

    def _meets(self, option: Option) -> bool:
        return meets(self.trials, option, self.goal)

    def _scan(self, kind: str, *, adopting: bool = False) -> list[Option]:
        """Halve the gap until no shorter one can be the answer, with few runs at each."""
        trials, scanned, lows = self.trials, list[Option](), list[float]()
        for gap in self._octaves():
            option = Option(kind, gap, self._balanced_interval(gap))
            cheapest = min(map(trials.mean, trials.tallies))
            if self.goal.target is None and scanned and self._too_dear(option, scanned[-1]):
                break
            scanned.append(option)
            mean = trials.mean(option, trials.affordable(option, 0.02, 1, 8))
            lows.append(min([mean, *lows[-1:]]))
            if self.goal.target is None:
                worthwhile = cheapest / 100
                if mean < cheapest and adopting:
                    self._adopt(option)
            elif self._settles_scan(option, len(scanned)):
                break
            else:
                worthwhile = max((lows[-1] - self.goal.limit) / 8, self.goal.room / 200)
            flat = len(lows) > 2 and not lows[-3] - lows[-1] >= worthwhile
            if flat and self._has_seen_enough(option, worthwhile):
                break
        return scanned

    def _too_dear(self, option: Option, previous: Option) -> bool:
        """Whether an option would cost more than the best even if it were never wrong.

        Once sampling has paid and costs are rising again, it is only expected to halve the error.
        """
        leader = min(self.trials.tallies, key=self.trials.mean)
        total = self.trials.mean(leader)
        rising = leader.gap is not None and leader.gap > (previous.gap or 0.0)
        return self._outlay(option) + rising * (total - self._outlay(leader)) / 2 > total

    def _settles_scan(self, option: Option, length: int) -> bool:
        if self.best:  # the scan is only for the curve, so it ends an octave past the answer
            return length > 6 and self._outlay(option) > 1.9 * self._outlay(self.best)
        return self.trials.mean(option) <= self.goal.limit and self._meets(option)

    def _octaves(self) -> Iterator[float]:
        last = math.inf
        for gap in self.gaps:
            if gap <= 0.505 * last or gap == self.gaps[-1]:
                yield (last := gap)

    def _has_seen_enough(self, option: Option, worthwhile: float) -> bool:
        """Whether the learner has had many labels, and no brief event is still being missed."""
        first = self.trials.tally(option).columns
        if first["query_count"][0] < MANY_QUERIES * (1 if first["retrains"][0] > 2 else 16):
            return False
        pieces, gap = [run.recording.pieces for run in self.constant.parts], option.gap or 0.0
        lengths = np.concatenate([each["end"] - each["start"] for each in pieces])
        loss = np.nan_to_num(np.concatenate([each["loss"] for each in pieces]))
        if self.goal.metric:
            return bool(gap < lengths.min() / 4)
        # Roughly the error rate that comes of seeing each change up to a gap late.
        at_stake = 1.0 if self.constant.loss == "zero-one" else np.maximum(loss, np.roll(loss, 1))
        late = float((at_stake * np.minimum(lengths, gap)).sum()) / self.constant.scored_time
        return bool((self.goal.daily_cost(0, late) if self.goal.error_price else late) < worthwhile)

    def _fill_curve(self, leader: Option) -> None:
        """Scan every schedule for the plan's curve, where that costs next to nothing."""
        if self.trials.affordable(leader, 0.02, 1, 8) == 8:
            for kind in self.kinds:
                self._scan(kind)

    def _balanced_interval(self, gap: float) -> float | None:
        """Return the interval at which retraining costs about as much as the labels."""
        if not self.intervals:
            return None
        ratio = (self.goal.retrain_price or 0.0) / (self.goal.label_price or 1.0)
        return _nearest(self.intervals, gap * max(ratio, 1.0))

    def _outlay(self, option: Option) -> float:
        """Return the daily price of an option's labels and retrains, without running it."""
        if option.gap is None:
            return 0.0
        labels = self.goal.devices * self.goal.day / option.gap
        retrains = self.goal.day / max(option.gap, option.retrain) if option.retrain else 0.0
        return float(self.goal.daily_cost(labels, 0.0, retrains)) or labels

    def _winner(self, options: Sequence[Option]) -> Option:
        leader, *others = options
        for other in others:
            leader = other if beats(self.trials, other, leader) else leader
        return leader

    def _descend(self, scanned: Sequence[Option]) -> Option:
        """Move to any neighbour with a lower score, in ever smaller steps.

        Error need not fall as the rate rises, and the moves may leave the range of the scan.
        """
        priced = self.goal.target is None
        leader = self._winner(sorted(scanned, key=self.trials.mean)[:3])
        seen = {leader}
        for factor in (2.0, 1.4, 1.15, 1.06)[: 2 + self.trials.affordable(leader, 0.02, 0, 2)]:
            while options := [o for o in self._around(leader, factor) if o not in seen]:
                seen.add(option := options[0])
                if priced and self._outlay(option) > self.trials.mean(leader):
                    continue
                if beats(self.trials, option, leader):
                    leader = option
                    if priced and self.trials.mean(leader) < min(map(self.trials.mean, self.free)):
                        self._adopt(leader)
        return leader

    def _around(self, option: Option, factor: float) -> Iterator[Option]:
        name, gap, retrain = option
        assert gap is not None
        gaps = [_nearest(self.gaps, gap * change) for change in (factor, 1 / factor)]
        yield from (Option(name, each, retrain) for each in gaps)
        if retrain:
            intervals = [_nearest(self.intervals, retrain * c) for c in (factor, 1 / factor)]
            yield from (Option(name, gap, each) for each in intervals)
            if factor >= 2:
                yield from (Option(name, *each) for each in itertools.product(gaps, intervals))
        if factor == 1.4:
            yield from (Option(kind, gap, retrain) for kind in self.kinds)

    def _improve(self, start: Option) -> None:
        """Lengthen the gap of an option that meets the target, and adopt what is confirmed."""

        def at(place: int) -> Option:
            return start._replace(gap=self.gaps[place])

        if self.best is None and self.confirms(start):  # so that there is an answer if time ends
            self._adopt(start)
        good, stride = self.gaps.index(start.gap or 0.0), OCTAVE // (4 if self.best != start else 2)
        while good > 0 and self._meets(at(max(good - stride, 0))):
            good, stride = max(good - stride, 0), 2 * stride
        bad = max(good - stride, 0)
        # Where runs are dear, the last few percent are not worth them.
        while good - bad > 3 - self.trials.affordable(start, 0.05, 0, 2):
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._meets(at(middle)) else (good, middle)
        for back in (2**n - 1 for n in itertools.count()):
            option = at(min(good + back, len(self.gaps) - 1))
            if self.best and self._outlay(option) >= self._outlay(self.best):
                return
            if self.confirms(option):
                return self._adopt(option)
            if option.gap == self.gaps[-1] or back > 2 * OCTAVE:
                return

    def _rivals(self, best: Option) -> Iterator[Option]:
        """Yield other intervals and schedules, each at the shortest gap that would be cheaper."""
        intervals = [
            _nearest(self.intervals, best.retrain * factor)
            for factor in (2, 1 / 2, 1.4, 1 / 1.4, 4, 1 / 4)
            if best.retrain
        ]
        families = [(best.name, each) for each in intervals]
        for name, retrain in families + [(kind, best.retrain) for kind in self.kinds]:
            options = (Option(name, gap, retrain) for gap in reversed(self.gaps))
            cheaper = (o for o in options if self._outlay(o) < 0.98 * self._outlay(best))
            yield from itertools.islice(cheaper, 1)


def _nearest(ladder: Sequence[float], value: float) -> float:
    return min(ladder, key=lambda each: abs(math.log(each / value)))
