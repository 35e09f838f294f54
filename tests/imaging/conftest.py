import numpy as np
import pytest
from scanning import Head, scanned

from cogcast.demo import heads
from cogcast.imaging import template, volumes


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    """A head of pure tissues, the same that the other modalities are painted on."""
    brain = heads.painted(scalp=0, csf=template.CSF, grey=template.GREY, white=template.WHITE)
    head = np.where(volumes.array(template.mask()), brain, volumes.array(template.head()))
    return Head(tmp_path_factory.mktemp("phantom"), scanned(head))
