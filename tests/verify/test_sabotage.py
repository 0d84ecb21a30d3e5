"""Every row can turn red, and by its measurement rather than by a crash."""

import pytest

from sim.experiments.paper.verification.claim import judge
from sim.experiments.paper.verification.running import catalogue
from tests.verify.sabotage import FAULTS

CLAIMS = {claim.name: claim for claims in catalogue().values() for claim in claims}

# The slowest claims, and how many trials tell their faults from correct code.
ENOUGH = {
    "half-bound": 1200,
    "selecting": 30,
    "lemma-a.3-time": 8,
    "thm-2-simple-time": 1,
    "thm-3-time": 1,
    "lazy-time": 1,
    "lazy-time-hard": 1,
}


def shortened(claim):
    """Fewer trials only widen an interval, which would itself fail a claim of falsehood."""
    fewer = max(claim.size // 5, min(claim.size, 80 if claim.summary == "share" else 40))
    usual = fewer if claim.expected == "holds" else claim.size
    return claim._replace(size=ENOUGH.get(claim.name, usual))


@pytest.mark.parametrize(
    ("fault", "name"), [(fault, name) for fault, (_, names) in FAULTS.items() for name in names]
)
def test_a_fault_reverses_the_verdict(fault, name, monkeypatch):
    FAULTS[fault][0](monkeypatch)
    verdict = judge("", shortened(CLAIMS[name]), seed=1)
    assert {verdict.verdict, verdict.expected} == {"holds", "fails"}, str(verdict)


@pytest.mark.parametrize("name", CLAIMS)
def test_with_no_fault_the_verdict_is_the_documented_one(name):
    verdict = judge("", shortened(CLAIMS[name]), seed=1)
    assert verdict.ok, str(verdict)
    assert len(str(verdict)) <= 110


def test_every_claim_has_a_fault_that_it_notices():
    assert len(CLAIMS) == sum(map(len, catalogue().values()))
    tested = {name for name, claim in CLAIMS.items() if claim.expected != "not tested"}
    assert {name for _, names in FAULTS.values() for name in names} == tested
