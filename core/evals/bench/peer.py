"""LlamaIndex on its defaults, with our MiniLM, BM25 and rank fusion. Runs as a child process.

Usage: python -m core.evals.bench.peer records MODEL WORK_FOLDER DATA_FOLDER
       python -m core.evals.bench.peer files MODEL WORK_FOLDER QUESTIONS CHARACTERS FILE...
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core.evals.datasets import cases_of, rows_of
from core.evals.metrics import ndcg

Figures = dict[str, float]
_DEPTH = 100


def _indexed(documents: Callable[[], Any], work: Path, depth: int) -> tuple[Any, Any, Figures]:
    """Its vector index and keyword retriever, both saved, and the time that they took."""
    from llama_index.core import VectorStoreIndex
    from llama_index.retrievers.bm25 import BM25Retriever

    began, cpu_began = time.perf_counter(), time.process_time()
    index = VectorStoreIndex.from_documents(documents())
    nodes = list(index.docstore.docs.values())
    keywords = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=min(depth, len(nodes)))
    index.storage_context.persist(str(work / "store"))
    keywords.persist(str(work / "keywords"))
    times = {"index_s": time.perf_counter() - began, "cpu_s": time.process_time() - cpu_began}
    return index, keywords, times


def _fused(index: Any, keywords: Any, depth: int) -> Any:
    from llama_index.core.retrievers import QueryFusionRetriever

    both = [index.as_retriever(similarity_top_k=depth), keywords]
    mode: Any = "reciprocal_rerank"
    return QueryFusionRetriever(
        both, similarity_top_k=depth, num_queries=1, mode=mode, use_async=False
    )


def of_files(work: Path, questions: str, characters: str, *files: str) -> Figures:
    """A question is reached if its pages are within as many characters as we hand a model."""
    from llama_index.core import Document
    from pypdf import PdfReader

    def read() -> Any:
        """As its own file readers do, whose package needs an older pandas than ours."""
        return [
            Document(text=text, metadata={"file_name": file.name, "page_label": page})
            for file in map(Path, files)
            for page, text in enumerate(pages_of(file), 1)
        ]

    def pages_of(file: Path) -> list[str]:
        if file.suffix.lower() == ".pdf":
            return [page.extract_text() for page in PdfReader(file).pages]
        return [file.read_text(errors="replace")]

    index, keywords, figures = _indexed(read, work, _DEPTH)
    both, reached = _fused(index, keywords, _DEPTH), []
    for case in map(json.loads, Path(questions).read_bytes().splitlines()):
        room, found = float(characters), set()
        for hit in both.retrieve(case["question"]):
            if room > 0:
                found.add((hit.metadata["file_name"], hit.metadata["page_label"]))
                room -= len(hit.text)
        reached.append(all((at["document"], at["page"] or 1) in found for at in case["evidence"]))
    return figures | {"reach": statistics.mean(reached)}


def of_records(work: Path, folder: str) -> Figures:
    import faiss
    from llama_index.core import Document, StorageContext, VectorStoreIndex
    from llama_index.vector_stores.faiss import FaissVectorStore

    def read() -> Any:
        return [
            Document(id_=str(row["_id"]), text=f"{row.get('title', '')}\n{row['text']}")
            for row in rows_of(data, "corpus")
        ]

    data = Path(folder)
    index, keywords, figures = _indexed(read, work, 10)
    nodes = index.docstore.docs.values()
    store: Any = index.vector_store
    embedded = [node.model_copy(update={"embedding": store.get(node.node_id)}) for node in nodes]
    dimension = len(embedded[0].embedding)
    flat = StorageContext.from_defaults(vector_store=FaissVectorStore(faiss.IndexFlatIP(dimension)))
    for name, vectors in (
        ("default", index),
        ("faiss", VectorStoreIndex(embedded, storage_context=flat)),
    ):
        both = _fused(vectors, keywords, 10)
        both.retrieve("ready")
        times, scores = [], []
        for case in cases_of(data):
            began = time.perf_counter()
            found = both.retrieve(case.text)
            times.append(1000 * (time.perf_counter() - began))
            scores.append(ndcg([str(hit.node.ref_doc_id) for hit in found], case.gains))
        figures[f"{name}_search_ms"] = statistics.median(times)
        figures[f"{name}_ndcg@10"] = statistics.mean(scores)
    return figures


def main(task: str, model: str, work: str, *given: str) -> None:
    from llama_index.core import Settings
    from llama_index.core.llms import MockLLM
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding

    Settings.llm = MockLLM()
    Settings.embed_model = HuggingFaceEmbedding(model_name=model)
    Settings.embed_model.get_query_embedding("ready")
    figures = (of_files if task == "files" else of_records)(Path(work), *given)
    Path(work, "figures.json").write_text(json.dumps(figures), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
