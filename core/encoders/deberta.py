"""DeBERTa's attention, rearranged for export. It gives the same results in less time.

The original scores every token against all 512 relative positions and gathers the ones it needs.
Here the position tables are projected once, and a text reads only the distances that it has.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position


class _Attention(nn.Module):
    """For one unpadded text."""

    def __init__(self, original: Any, positions: Tensor) -> None:
        super().__init__()
        self.query, self.key = original.query_proj, original.key_proj
        self.value = original.value_proj
        self.heads, self.size = original.num_attention_heads, original.attention_head_size
        self.scale = (3 * self.size) ** -0.5
        self.middle = len(positions) // 2
        self.keys_at = self._by_head(self.key(positions.flip(0))).transpose(1, 2).contiguous()
        self.queries_at = self._by_head(self.query(positions)).transpose(1, 2).contiguous()

    def _by_head(self, states: Tensor) -> Tensor:
        return states.reshape(-1, self.heads, self.size).transpose(0, 1)

    def _by_distance(self, states: Tensor, table: Tensor) -> Tensor:
        """Row i, column j: token i against the table's entry for j - i."""
        length = states.shape[1]
        wide = states @ table[:, :, self.middle - length : self.middle + length]
        # Reading rows that are one shorter shifts each row a place further than the last.
        flat = wide.reshape(self.heads, -1)[:, length:]
        return flat.reshape(self.heads, length, -1)[:, :, :length]

    def forward(self, states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
        query, key = self._by_head(self.query(states)), self._by_head(self.key(states))
        scores = query @ key.transpose(1, 2) + self._by_distance(query, self.keys_at)
        scores = scores + self._by_distance(key, self.queries_at).transpose(1, 2)
        mixed = (scores * self.scale).softmax(-1) @ self._by_head(self.value(states))
        return mixed.transpose(0, 1).reshape(1, -1, self.heads * self.size), None


@torch.no_grad()
def streamline(model: Any, window: int) -> None:
    """Changes a DeBERTa-v3 classifier in place, and leaves any other model as it is."""
    config = model.config
    if config.model_type != "deberta-v2" or not (
        getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", 0) > 0
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
    ):
        return
    encoder, span = model.deberta.encoder, config.position_buckets
    distances = torch.arange(-window, window + 1)
    buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long()
    positions = encoder.get_rel_embedding()[(buckets + span).clamp(0, 2 * span - 1)]
    for layer in encoder.layer:
        layer.attention.self = _Attention(layer.attention.self, positions)
    # Only the first token is classified, so the last layer need not finish the others.
    encoder.layer[-1].attention.register_forward_hook(
        lambda _layer, _inputs, outputs: (outputs[0][:, :1], None)
    )
