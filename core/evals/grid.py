"""The variants that ablations try, and the tables that they fill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from core.errors import BadInput
from core.types.evaluation import BASELINE, Ablation, AblationName, Tuning, Variant

Change = Mapping[str, object]

TITLES: dict[AblationName, str] = {
    "chunks": "Chunk size and overlap",
    "retriever": "Retriever",
    "reranker": "Reranker",
    "embedding": "Embedding model",
    "agent": "Ask or the agent",
    "repair": "Citation repair",
    "depth": "Depth",
}
FIELDS: dict[AblationName, tuple[str, ...]] = {
    "chunks": ("chunk_size", "chunk_overlap"),
    "retriever": ("search",),
    "reranker": ("rerank",),
    "embedding": ("embedding_model",),
    "agent": ("agent",),
    "repair": ("repair",),
    "depth": ("depth",),
}
METHODS = {
    "rank-bm25": "rank-bm25",
    "bm25": "Our BM25",
    "vectors": "Vectors",
    "rrf": "Reciprocal rank fusion",
    "fusion": "Our fusion",
}
_CHUNKS = [(500, 50), (2000, 200)]
_MOST_VARIANTS = 120
# Repair changes no word of an answer, so the headline could never tell it apart. Depth changes
# what is read, which reach shows free of the writer's luck.
_JUDGED_BY = {"repair": "citation_recall", "depth": "reach"}


@dataclass(frozen=True)
class Choices:
    """What is tried besides the baseline's own values and the fixed ones."""

    chunks: Sequence[tuple[int, int]] = ()
    embedding_models: Sequence[str] = ()


def label_of(name: AblationName, tuning: Tuning) -> str:
    return {
        "chunks": f"Chunks of {tuning.chunk_size}/{tuning.chunk_overlap}",
        "retriever": METHODS[tuning.search],
        "reranker": "Reranker on" if tuning.rerank else "Reranker off",
        "embedding": tuning.embedding_model,
        "agent": "Agent" if tuning.agent else "Ask",
        "repair": "Repair on" if tuning.repair else "Repair off",
        "depth": tuning.depth.capitalize(),
    }[name]


def _changes(name: AblationName, base: Tuning, choices: Choices) -> list[Change]:
    values: Sequence[tuple[object, ...]] = [(False,), (True,)]
    if name == "chunks":
        values = sorted({*_CHUNKS, *choices.chunks, (base.chunk_size, base.chunk_overlap)})
    elif name == "retriever":
        values = [(method,) for method in METHODS]
    elif name == "depth":
        values = [("quick",), ("thorough",)]
    elif name == "embedding":
        values = [(m,) for m in dict.fromkeys([base.embedding_model, *choices.embedding_models])]
    return [dict(zip(FIELDS[name], each, strict=True)) for each in values]


def changed_parts(tuning: Tuning, base: Tuning) -> list[AblationName]:
    return [name for name in FIELDS if label_of(name, tuning) != label_of(name, base)]


def _variant(tuning: Tuning, base: Tuning) -> Variant:
    parts = changed_parts(tuning, base)
    values = {name: [str(getattr(tuning, field)) for field in FIELDS[name]] for name in parts}
    words = {"True": "on", "False": "off"}
    key = ",".join(f"{name}={'/'.join(words.get(v, v) for v in values[name])}" for name in parts)
    label = ", ".join(label_of(name, tuning) for name in parts)
    return Variant(key=key or BASELINE, label=label or "Current settings", tuning=tuning)


def lay_out(
    base: Tuning, names: Sequence[AblationName], cross: bool, choices: Choices, headline: str
) -> tuple[list[Variant], list[Ablation]]:
    """One change at a time from `base`, with a table for each; or with `cross`, one of all."""
    variants, tables = {BASELINE: _variant(base, base)}, []
    for group in [list(names)] if cross and names else [[name] for name in names]:
        rows = {}
        for changes in product(*(_changes(name, base, choices) for name in group)):
            tuning = base.model_copy(update={k: v for each in changes for k, v in each.items()})
            variant = _variant(tuning, base)
            variants.setdefault(variant.key, variant)
            rows[variant.key] = ", ".join(label_of(name, tuning) for name in group)
        table, title = ("grid", "Every combination") if group[1:] else (group[0], TITLES[group[0]])
        metric = _JUDGED_BY.get(table, headline)
        tables.append(Ablation(name=table, title=title, rows=rows, metric=metric))
    if len(variants) > _MOST_VARIANTS:
        raise BadInput(
            f"That makes {len(variants)} variants, and the limit is {_MOST_VARIANTS}. "
            "Cross fewer ablations."
        )
    return list(variants.values()), tables
