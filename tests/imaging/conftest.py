import pytest
from scanning import PERSON, Head

from cogcast.demo import heads


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    return Head(tmp_path_factory.mktemp("phantom"), heads.t1(PERSON, 1.5))
