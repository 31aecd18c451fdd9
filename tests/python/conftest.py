from importlib.util import find_spec

import pytest
from command import need


@pytest.fixture
def gymnasium():
    need("gymnasium", find_spec("gymnasium"))
    import environments  # noqa: F401
    import gymnasium

    return gymnasium
