"""A scenario's parts as the calls that make them, for reports and recipes."""

from typing import Any

from sim.calls import Source
from sim.expressions import Code, Writer, defaults_of


class Settings(dict[str, str]):
    """The fields of a scenario that differ from their defaults, as text."""

    scenario: Code
    defaults: dict[str, str | None]

    def source_of(self, result: Any) -> Source | None:
        """Return how a run of the scenario is made. A study's source is the call that ran it."""
        if not hasattr(result, "replicate"):
            return None
        given = {"seed": str(result.seed), "replicate": str(result.replicate)}
        call = ", ".join(f"{k}={text}" for k, text in given.items() if k == "seed" or text != "0")
        code = self.scenario._replace(text=f"{self.scenario.text}.run({call})")
        return Source(code, {k: text or "" for k, text in self.defaults.items()} | self | given)


def describe_fields(scenario: Any) -> Settings:
    writer, settings = Writer(), Settings()
    settings.defaults = defaults_of(scenario.__class__)
    for name, default in settings.defaults.items():
        if (text := writer.write(getattr(scenario, name))) != default:
            settings[name] = text
    settings.scenario = writer.code(writer.call_of_texts(type(scenario), settings))
    return settings
