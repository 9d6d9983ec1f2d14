import pytest

from core.config import parse_settings, read_environment
from tests.live.ollama import serve


@pytest.fixture(scope="session")
def live_model():
    """The settings of a real model, served for the whole run."""
    with serve(parse_settings(read_environment(), complete=False).sourcebook_cache) as settings:
        yield settings
