"""What every server imports. It is loaded once, in the process that servers are forked from."""

import gc
from importlib import import_module

from tests.servers.launcher import economise

economise()
for name in (
    *("core.cli", "core.app", "core.api", "core.ui.server", "core.workflows.ask"),
    *("altair", "dbos", "pandas", "streamlit_authenticator", "uvicorn"),
):
    import_module(name)
import_module("core.llm").warm()
import_module("core.retrieval.terms").language_of("ready")
gc.freeze()
