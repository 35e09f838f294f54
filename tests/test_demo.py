from dataclasses import replace

import pytest

from cogcast.demo import direct, disease


def test_small_volumes_show_atrophy_on_the_left_and_amyloid_on_the_right():
    (person,) = disease.invent(1)
    well, ill = (
        direct.small_volumes(replace(person, amyloid=load, visits=(replace(person.visits[0], atrophy=load),)))
        for load in (0, 0.4)
    )
    lost, gained = well["t1"] - ill["t1"], ill["amyloid"] - well["amyloid"]
    assert lost.sum() > 0
    assert lost[16:].sum() / lost[:16].sum() == pytest.approx(disease.RIGHT_ATROPHY, abs=0.05)
    assert gained[:16].sum() / gained[16:].sum() == pytest.approx(disease.LEFT_AMYLOID, abs=0.05)
