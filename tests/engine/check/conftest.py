import pytest

from core.config import parse_settings, read_environment
from core.engine.check import checker


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("check"))
    return checker(parse_settings({**read_environment(), "SOURCEBOOK_HOME": home}))
