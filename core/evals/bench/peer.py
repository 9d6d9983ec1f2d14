"""LlamaIndex on its defaults, with our MiniLM, BM25 and rank fusion. Runs as a child process.

Usage: python -m core.evals.bench.peer DATA_FOLDER MODEL WORK_FOLDER
"""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from core.evals.datasets import cases_of, rows_of
from core.evals.metrics import ndcg


def measure(data: Path, model: str, work: Path) -> dict[str, float]:
    import faiss
    from llama_index.core import Document, Settings, StorageContext, VectorStoreIndex
    from llama_index.core.llms import MockLLM
    from llama_index.core.retrievers import QueryFusionRetriever
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding
    from llama_index.retrievers.bm25 import BM25Retriever
    from llama_index.vector_stores.faiss import FaissVectorStore

    Settings.llm = MockLLM()
    Settings.embed_model = HuggingFaceEmbedding(model_name=model)
    dimension = len(Settings.embed_model.get_query_embedding("ready"))

    began = time.perf_counter()
    documents = [
        Document(id_=str(row["_id"]), text=f"{row.get('title', '')}\n{row['text']}")
        for row in rows_of(data, "corpus")
    ]
    index = VectorStoreIndex.from_documents(documents)
    nodes = list(index.docstore.docs.values())
    keywords = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=10)
    index.storage_context.persist(str(work / "store"))
    keywords.persist(str(work / "keywords"))
    figures = {"index_s": time.perf_counter() - began}

    store: Any = index.vector_store
    embedded = [node.model_copy(update={"embedding": store.get(node.node_id)}) for node in nodes]
    flat = StorageContext.from_defaults(vector_store=FaissVectorStore(faiss.IndexFlatIP(dimension)))
    for name, vectors in (
        ("default", index),
        ("faiss", VectorStoreIndex(embedded, storage_context=flat)),
    ):
        mode: Any = "reciprocal_rerank"
        both = QueryFusionRetriever(
            [vectors.as_retriever(similarity_top_k=10), keywords],
            similarity_top_k=10,
            num_queries=1,
            mode=mode,
            use_async=False,
        )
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


if __name__ == "__main__":
    folder = Path(sys.argv[3])
    result = measure(Path(sys.argv[1]), sys.argv[2], folder)
    (folder / "figures.json").write_text(json.dumps(result), encoding="utf-8")
