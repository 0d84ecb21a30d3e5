"""Four years of Seattle's weather: name each day's kind from its readings, with a weekly label.

The first year is history. In the other three, a label can be bought now and then, and it arrives
a day late. Is that worth more than the model that was trained on the first year and left alone?
Here it is, because the labels drift: 191 days of 2012 are called rain, and 3 days of 2014.

Data: NOAA National Climatic Data Center (public domain), prepared by the vega-datasets
contributors, who derived the kind of weather from other fields for teaching. It is read from the
package vega_datasets; install the extras `weather` and `sklearn`.
"""

import sim
from sim.errors import MissingExtraError

READINGS = ["precipitation", "temp_max", "temp_min", "wind"]
DAY = 86_400


def seattle():
    """Return 2012, and 2013 to 2015, as streams in which each row holds for a day."""
    try:
        from vega_datasets import local_data
    except ImportError:
        raise MissingExtraError.needed("vega_datasets", "weather") from None

    def stream(days):
        origin = days["date"].iloc[0]
        starts = (days["date"] - origin).dt.total_seconds()
        horizon = starts.iloc[-1] + DAY
        rows = sim.Stream(
            starts, days[READINGS], days["weather"], horizon, origin=origin.to_pydatetime()
        )
        rows.regular_rows = True  # so that no model is scored on the day it has just learnt
        return rows

    days = local_data.seattle_weather()
    past = days["date"].dt.year == 2012
    return stream(days[past]), stream(days[~past])


def scenario(every="7d", label_delay="1d", model="tree", window="365d"):
    history, stream = seattle()

    def replay(learner):
        schedule = sim.schedules.Periodic(every)
        return sim.Scenario(stream, learner, schedule, label_delay=label_delay)

    def learner(name, **options):
        return sim.learners.named(name, regression=False, history=history, **options)

    return {
        f"retrained {model}": replay(learner(model, window=window)),
        "hold the last label": replay(learner("hold-last")),
        f"frozen {model}": sim.Scenario(stream, learner(model, frozen=True)),
    }


if __name__ == "__main__":
    sim.main(scenario)
