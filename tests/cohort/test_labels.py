import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from cogcast.cohort import labels
from cogcast.config.tasks import Task

NAMES = {"C": "CN", "M": "MCI", "A": "AD", "O": labels.OTHER_DEMENTIA, "?": None}


def samples(course, **task):
    """`course` is like "M0 A12": each visit's diagnosis and month."""
    visits = [labels.Visit(float(visit[1:]), NAMES[visit[0]]) for visit in course.split()]
    return labels.samples(TypeAdapter(Task).validate_python(task), visits)


def outcome(sample):
    return sample.label or ("unlabelled" if sample.eligible else "excluded")


@pytest.mark.parametrize(
    ("course", "options", "expected"),
    [
        ("M0 A12", {}, "pMCI"),
        ("M0 M12 A27", {}, "pMCI"),
        ("M0 M21", {}, "sMCI"),
        ("M0 M24 A36", {}, "sMCI"),
        ("M0 M20", {}, "unlabelled"),
        ("M0 ?24", {}, "unlabelled"),
        ("M0 M12 A48", {}, "unlabelled"),
        ("M0 M12 A27", {"tolerance_months": 1}, "unlabelled"),
        ("C0 M36 A58", {}, "pMCI"),
        ("C0 M12 M24", {}, "unlabelled"),
        ("M0 C24", {}, "sMCI"),
        ("M0 C12 M24", {"reversion": "exclude"}, "excluded"),
        ("M0 A12 M24", {}, "pMCI"),
        ("M0 A12 M24", {"reversion": "exclude"}, "excluded"),
        ("M0 O12 A24", {}, "excluded"),
        ("M0 M24 O40", {}, "sMCI"),
        ("A0 M12 M48", {}, "excluded"),
        ("C0 C24", {}, "excluded"),
        ("M0 M6 M12 A36", {"visits": [0, 6, 12]}, "pMCI"),
        ("M0 M12 M24", {"visits": [0, 6, 12]}, "unlabelled"),
        ("M0 A6 M12 M48", {"visits": [0, 6, 12]}, "excluded"),
        ("M0 M6 M48", {"visits": [0, 6, 12]}, "excluded"),
    ],
)
def test_conversion(course, options, expected):
    assert [outcome(sample) for sample in samples(course, kind="conversion", **options)] == [expected]


@pytest.mark.parametrize(
    ("course", "expected"),
    [("M0 C24", "CN"), ("M0 A12 M25", "MCI"), ("M0 A12", "AD"), ("M0 M12 M36", "unlabelled"), ("M0 O24", "excluded")],
)
def test_three_way_outcome(course, expected):
    assert [outcome(sample) for sample in samples(course, kind="outcome")] == [expected]


def test_pairs():
    found = samples("C0 M6 M12 M36 A48 M54 M60", kind="pairs")
    assert [(sample.visits, outcome(sample), sample.interval_days) for sample in found] == [
        ((6,), "sMCI", 183),
        ((12,), "unlabelled", None),
        ((36,), "pMCI", 365),
    ]


def test_diagnosis_is_that_of_the_last_visit():
    assert samples("M0 M7 A25", kind="diagnosis", visits=[0, 6, 12, 24])[0][:2] == ((0, 7, None, 25), "AD")
    assert outcome(samples("M0 A24", kind="diagnosis")[0]) == "excluded"


@given(
    st.dictionaries(st.integers(0, 60), st.sampled_from("CMMMAO?"), min_size=1),
    st.sampled_from(["conversion", "outcome"]),
    st.lists(st.integers(0, 14), min_size=1, max_size=3, unique=True),
)
def test_no_predicting_visit_is_after_the_index_or_after_dementia(course, kind, visits):
    (sample,) = samples(" ".join(f"{course[months]}{months}" for months in sorted(course)), kind=kind, visits=visits)
    assert (sample.label is None) != (sample.reason is None)
    if sample.eligible:
        used = [months for months in sample.visits if months is not None]
        assert used == sorted(set(used))
        assert not any(course[months] in "AO" for months in course if months <= sample.visits[-1])
