"""Imports litellm, which takes seconds, so that it is quiet and reaches nothing by itself."""

import logging
import os
import threading
from functools import cache
from typing import Any

_BEFORE_IMPORT = {
    # In its default mode litellm loads whichever .env it finds into the environment.
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}
_importing = threading.Lock()


def load_litellm() -> Any:
    with _importing:
        return _import()


def warm() -> None:
    """Import litellm now, so that the first question does not wait for it."""
    load_litellm()


@cache
def _import() -> Any:
    os.environ.update(_BEFORE_IMPORT)
    import litellm

    library: Any = litellm
    library.telemetry = False
    library.suppress_debug_info = True
    library.disable_hf_tokenizer_download = True
    library.disable_streaming_logging = True
    # Its log lines quote prompts and providers' errors, which may repeat a key.
    logging.getLogger("LiteLLM").disabled = True
    return library
