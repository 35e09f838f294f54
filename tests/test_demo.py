from dataclasses import replace

import pytest

from cogcast.demo import direct, disease


def summed(people, modality, load):
    """Over many people, because each head lies a little to one side of the grid's middle."""
    loaded = [replace(one, amyloid=load, visits=(replace(one.visits[0], atrophy=load),)) for one in people]
    return sum(direct.small_volumes(person)[modality] for person in loaded)


def test_small_volumes_show_atrophy_on_the_left_and_amyloid_on_the_right():
    people = disease.invent(12)
    lost = summed(people, "t1", 0) - summed(people, "t1", 0.4)
    gained = summed(people, "amyloid", 0.4) - summed(people, "amyloid", 0)
    assert lost.sum() > 0
    assert lost[16:].sum() / lost[:16].sum() == pytest.approx(disease.RIGHT_ATROPHY, abs=0.05)
    assert gained[:16].sum() / gained[16:].sum() == pytest.approx(disease.LEFT_AMYLOID, abs=0.05)
