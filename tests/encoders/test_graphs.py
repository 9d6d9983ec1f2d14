"""Our graphs beside transformers' own models, on small ones with random weights."""

from types import SimpleNamespace

import numpy as np
import pytest

from core.encoders import graphs
from core.encoders.runtime import Graph

SMALL = {
    "vocab_size": 50,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
    "max_position_embeddings": 66,
    "initializer_range": 0.2,
}
DEBERTA_V3 = {
    "share_att_key": True,
    "relative_attention": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 16,
    "pooler_hidden_size": 32,
}


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("BertForSequenceClassification", {"num_labels": 9}),
        ("RobertaForQuestionAnswering", {}),
        ("DebertaV2ForSequenceClassification", {"num_labels": 9, **DEBERTA_V3}),
    ],
)
def test_a_graph_gives_its_models_logits(tmp_path, monkeypatch, kind, more, is_wide):
    import torch
    import transformers

    torch.manual_seed(0)
    build = getattr(transformers, kind)
    model = build(build.config_class(**SMALL, **more)).eval()
    weights, config = model.state_dict(), model.config.to_dict()
    for name, weight in weights.items():
        weight += 0.2 * torch.randn_like(weight) * name.endswith("bias")
    assert graphs.is_deberta_v3(config) == kind.startswith("Deberta")
    monkeypatch.setattr(graphs, "WIDE_MODEL", 32 if is_wide else 768)
    graphs.write_graph(config, lambda name: weights[name].numpy(), 64, tmp_path / "graph")
    graph, ours, theirs = Graph(tmp_path / "graph"), [], []
    for length in (1, 7, 30, 64):
        ids = torch.randint(2, 50, (1, length))
        kinds = (torch.arange(length)[None] > 3).long() * kind.startswith("Bert")
        with torch.no_grad():
            theirs += [row.flatten() for row in model(ids, token_type_ids=kinds).values()]
        text = SimpleNamespace(ids=ids[0].tolist(), type_ids=kinds[0].tolist(), attention_mask=[])
        ours.append(graph.run(text).ravel())
    error = np.concatenate(ours) - np.concatenate(theirs)
    assert error.std() < 0.06 * np.concatenate(theirs).std()
