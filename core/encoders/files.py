"""Where a model's files are: a folder, or the Hugging Face cache, filled on first use."""

import os
from pathlib import Path

from core.errors import Unavailable
from core.llm.embeddings import is_hosted_embedder

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Ready-made int8 graphs spare the first start an export through torch.
READY_GRAPHS = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
READY_GRAPH_FILE = "onnx/model_quantized.onnx"


def _cached(name: str, filename: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name, filename) if Path(name, filename).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, filename)
    except ValueError:
        return None
    return Path(found) if isinstance(found, str) else None


def has_weights(name: str) -> bool:
    """Whether torch can load the model without asking the hub."""
    weights = any(_cached(name, file) for file in ("model.safetensors", "pytorch_model.bin"))
    return weights and any(_cached(name, file) for file in ("tokenizer.json", "vocab.txt"))


def is_downloaded(name: str) -> bool:
    if is_hosted_embedder(name):
        return True
    if name in READY_GRAPHS:
        return _cached(READY_GRAPHS[name], READY_GRAPH_FILE) is not None
    return has_weights(name)


def model_file(name: str, filename: str) -> Path:
    """One file of a hub model. A cached file is used without asking the hub."""
    if path := _cached(name, filename):
        return path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, filename))
    except Exception as error:
        raise cannot_load(name, error) from error


def cannot_load(name: str, cause: object) -> Unavailable:
    lines = str(cause).strip().splitlines() or [type(cause).__name__]
    return Unavailable(
        f"The model {name} could not be loaded. It must be a folder, or a name on "
        f"huggingface.co that this machine can download once. ({lines[0][:200]})"
    )
