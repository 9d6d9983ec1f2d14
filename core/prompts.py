"""A package's prompts are the Markdown files in its `prompts` folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path


def prompt_in(module_file: str) -> Callable[[str], str]:
    """A reader of the prompts that lie beside a module."""
    folder = Path(module_file).parent / "prompts"
    return cache(lambda name: (folder / f"{name}.md").read_text(encoding="utf-8").strip())
