"""Where a model's files are: a folder, or the Hugging Face cache, filled on first use."""

import hashlib
import logging
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from core.config import ROOT
from core.errors import Unavailable
from core.llm.embeddings import is_hosted_embedder

logger = logging.getLogger(__name__)
Made = TypeVar("Made")

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True)
class Pin:
    """A default model. One with `files` is prepared from those alone, without torch."""

    repository: str
    revision: str
    files: tuple[str, ...]
    megabytes: int


@dataclass(frozen=True)
class Preparation:
    text: str
    share_downloaded: float = 0.0
    failed: bool = False


PINS = {
    name: Pin(
        pin.get("repository", name), pin["revision"], tuple(pin.get("files", ())), pin["megabytes"]
    )
    for name, pin in tomllib.loads((ROOT / "data/models.toml").read_text("utf-8")).items()
}
_under_way: list[str] = []
_failures: dict[str, str] = {}


def needs_torch(name: str) -> bool:
    return name not in PINS or not PINS[name].files


def has_ready_graph(name: str) -> bool:
    return name in PINS and PINS[name].repository != name


def revision_of(name: str) -> str | None:
    """None, which is the hub's main branch, for a model of the user's own choice."""
    return PINS[name].revision if name in PINS and not has_ready_graph(name) else None


def _cached(repository: str, filename: str, revision: str | None) -> Path | None:
    if Path(repository).is_dir():
        return Path(repository, filename) if Path(repository, filename).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(repository, filename, revision=revision)
    except ValueError:
        return None
    return Path(found) if isinstance(found, str) else None


def has_weights(name: str) -> bool:
    """Whether torch can load the model without asking the hub."""
    needed = [["model.safetensors", "pytorch_model.bin"], ["tokenizer.json", "vocab.txt"]]
    if name in PINS:
        needed.append(["tokenizer_config.json"])
    return all(any(_cached(name, file, revision_of(name)) for file in either) for either in needed)


def is_downloaded(name: str) -> bool:
    if needs_torch(name):
        return is_hosted_embedder(name) or has_weights(name)
    pin = PINS[name]
    return all(_cached(pin.repository, file, pin.revision) for file in pin.files)


def from_pinned(name: str, make: Callable[..., Made], *, again: bool = True) -> Made:
    """What `make` makes of a default model's files. Whole ones are used without asking the hub."""
    discard_damaged(PINS[name].repository)
    paths = _downloaded(name)
    try:
        return make(*paths)
    except Exception as error:  # The libraries' errors share no base class.
        # Where the cache has no links, as often on Windows, this is the only sign of damage.
        if not again or paths[0].is_symlink() or isinstance(error, OSError):
            raise cannot_load(name, error) from error
        logger.error("The files of %s are damaged, and are downloaded again: %s", name, error)
    for path in paths:
        path.unlink(missing_ok=True)
    return from_pinned(name, make, again=False)


def _downloaded(name: str) -> list[Path]:
    from huggingface_hub import hf_hub_download

    pin = PINS[name]
    try:
        return [
            _cached(pin.repository, file, pin.revision)
            or Path(hf_hub_download(pin.repository, file, revision=pin.revision))
            for file in pin.files
        ]
    except Exception as error:
        raise cannot_load(name, error) from error


def _folder(repository: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))


def discard_damaged(repository: str) -> None:
    """The hub's cache links each file to one that is named by its checksum."""
    for link in list(_folder(repository).glob("snapshots/**/*")):
        blob = link.resolve()
        if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", blob.name) and link.is_symlink():
            with suppress(OSError):
                if _checksum(blob) != blob.name:
                    logger.error("%s does not match its checksum, and is downloaded again.", link)
                    blob.unlink()
                    link.unlink()


def _checksum(blob: Path) -> str:
    """Git's for a small file, and SHA-256 for a large one."""
    header = b"blob %d\0" % blob.stat().st_size
    digest = hashlib.sha256() if len(blob.name) == 64 else hashlib.sha1(header)
    with blob.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


@contextmanager
def preparing(name: str) -> Iterator[None]:
    """While this lasts, `progress_of` tells how far the model is."""
    _under_way.append(name)
    _failures.pop(name, None)
    try:
        yield
    except Unavailable as error:
        _failures[name] = str(error)
        raise
    finally:
        _under_way.remove(name)


def progress_of(name: str) -> Preparation | None:
    """None unless this process is preparing the model, or has failed to."""
    if name not in _under_way:
        return Preparation(_failures[name], failed=True) if name in _failures else None
    pin, sizes = PINS.get(name), dict[str, int]()
    # Read from the disk, since another process may be the one that downloads.
    for blob in _folder(pin.repository if pin else name).glob("blobs/*"):
        with suppress(FileNotFoundError):
            checksum = blob.name.partition(".")[0]
            sizes[checksum] = max(sizes.get(checksum, 0), blob.stat().st_size)
    done = round(sum(sizes.values()) / 1e6)
    if is_downloaded(name):
        return Preparation(f"Preparing the model {name}", 1.0)
    if pin is None:
        return Preparation(f"Downloading the model {name}: {done} MB so far")
    done, total = min(done, pin.megabytes), pin.megabytes
    return Preparation(f"Downloading the model {name}: {done} of {total} MB", done / total)


def cannot_load(name: str, cause: object) -> Unavailable:
    lines = str(cause).strip().splitlines() or [type(cause).__name__]
    return Unavailable(
        f"The model {name} could not be loaded. It must be a folder, or a name on "
        f"huggingface.co that this machine can download once. ({lines[0][:200]})"
    )
