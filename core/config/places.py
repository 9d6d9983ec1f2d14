"""Where the program and its data are."""

import os
from pathlib import Path

import platformdirs

# The folder that holds `core/`, `pages/` and `migrations/`, in a checkout and in a wheel.
ROOT = Path(__file__).resolve().parents[2]
# Postgres will not run as root, and its unprivileged user cannot reach root's own folders.
ROOT_HOME = Path("/var/lib/sourcebook")


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def default_home() -> Path:
    return ROOT_HOME if is_root() else platformdirs.user_data_path("sourcebook", appauthor=False)


def default_cache() -> Path:
    if is_root():
        return ROOT_HOME / "cache"
    return platformdirs.user_cache_path("sourcebook", appauthor=False)
