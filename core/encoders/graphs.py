"""Writes the int8 ONNX graph of a BERT, RoBERTa or DeBERTa-v3 model straight from its weights.

That takes seconds, where importing torch, tracing and quantising take a minute. A graph reads one
unpadded text, so it needs no attention mask.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
Weights = Callable[[str], Array]

# From this width on, models have a few huge values and weights, which drown the rest in int8.
WIDE_MODEL = 768
FLOAT_OUTPUTS = 8
# Seven-bit weights cannot overflow the 16-bit sums that AVX2 processors use.
_LARGEST_WEIGHT = 64
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention")
_END = 2**62


def is_deberta_v3(config: Mapping[str, Any]) -> bool:
    """Whether it is shaped like the published ones, which is what `write_graph` knows."""
    usual = {
        "model_type": "deberta-v2",
        "share_att_key": True,
        "relative_attention": True,
        "position_biased_input": False,
        "type_vocab_size": 0,
        "norm_rel_ebd": "layer_norm",
        "hidden_act": "gelu",
        "pooler_hidden_act": "gelu",
    }
    return (
        usual.items() <= config.items()
        and config.get("position_buckets", 0) > 0
        and set(config.get("pos_att_type") or ()) == {"c2p", "p2c"}
        and not config.get("conv_kernel_size")
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
    )


def write_graph(config: Mapping[str, Any], weights: Weights, window: int, file: Path) -> None:
    """BERT and DeBERTa give a logit for each label; RoBERTa, a start and an end for each token."""
    _Transformer(config, weights, window).save(file)


class _Writer:
    """A value is known by its name. Arrays and lists become constants."""

    def __init__(self) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "model", [], []),
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        )
        self._graph = self._model.graph

    def input(self, name: str) -> str:
        shape = (1, "tokens")
        self._graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{kind}{len(self._graph.node)}"
        domain = "com.microsoft" if kind in _RUNTIME_OPERATORS else ""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._graph.node.append(helper.make_node(kind, names, [name], domain=domain, **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._graph.initializer)}"
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def finish(self, output: str, file: Path) -> None:
        self._graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        file.write_bytes(self._model.SerializeToString())


class _Transformer(_Writer):
    def __init__(self, config: Mapping[str, Any], weights: Weights, window: int) -> None:
        super().__init__()
        self._config, self._weights, self._window = config, weights, window
        self._family = config["model_type"].removesuffix("-v2")
        self._heads = config["num_attention_heads"]
        self._head_size = config["hidden_size"] // self._heads
        self._ids = self.input("input_ids")
        self._length = self.op("Shape", self._ids, start=1)

    def save(self, file: Path) -> None:
        states, layers = self._embedded(), self._config["num_hidden_layers"]
        for number in range(layers):
            layer = f"{self._family}.encoder.layer.{number}"
            attend = self._attend_by_distance if self._family == "deberta" else self._attend
            mixed = attend(states, f"{layer}.attention.self")
            states = self._added(states, mixed, f"{layer}.attention.output")
            if number == layers - 1 and self._family != "roberta":
                # Only the first token is classified, so the last layer need not finish the others.
                states = self.op("Slice", states, [0], [1], [1])
            widened = self.op("Gelu", self._linear(states, f"{layer}.intermediate.dense"))
            states = self._added(states, widened, f"{layer}.output")
        self.finish(self._logits(states), file)

    def _logits(self, states: str) -> str:
        if self._family == "roberta":
            return self.op("Transpose", self._linear(states, "qa_outputs"), perm=[0, 2, 1])
        if self._family == "bert":
            pooled = self.op("Tanh", self._linear(states, "bert.pooler.dense"))
        else:
            pooled = self.op("Gelu", self._linear(states, "pooler.dense"))
        return self.op("Reshape", self._linear(pooled, "classifier"), [1, -1])

    def _floats(self, name: str) -> Array:
        return self._weights(name).astype(np.float32)

    def _embedded(self) -> str:
        part = f"{self._family}.embeddings"
        states = self._looked_up(f"{part}.word_embeddings", self._ids)
        if self._family != "deberta":
            is_bert = self._family == "bert"
            kinds = self.input("token_type_ids") if is_bert else [0]
            states = self.op("Add", states, self._looked_up(f"{part}.token_type_embeddings", kinds))
            first = 0 if is_bert else self._config["pad_token_id"] + 1
            places = self.op("Slice", np.arange(self._window) + first, [0], self._length)
            states = self.op("Add", states, self._looked_up(f"{part}.position_embeddings", places))
        return self._normalised(states, f"{part}.LayerNorm")

    def _looked_up(self, name: str, rows: Any) -> str:
        table = self._floats(f"{name}.weight")
        low, high = min(table.min(), 0), max(table.max(), 0)
        scale = np.float32((high - low) / 255)
        zero = np.uint8(np.rint(-low / scale))
        # In place, since a table can take most of a gigabyte.
        table /= scale
        np.rint(table, out=table)
        table += zero
        found = self.op("Gather", table.clip(0, 255, out=table).astype(np.uint8), rows)
        return self.op("DequantizeLinear", found, scale, zero)

    def _normalised(self, states: str, name: str) -> str:
        gain, bias = self._floats(f"{name}.weight"), self._floats(f"{name}.bias")
        epsilon = self._config["layer_norm_eps"]
        return self.op("LayerNormalization", states, gain, bias, epsilon=epsilon)

    def _added(self, states: str, result: str, name: str) -> str:
        total = self.op("Add", self._linear(result, f"{name}.dense"), states)
        return self._normalised(total, f"{name}.LayerNorm")

    def _linear(self, states: str, name: str) -> str:
        """In a wide model each token has its own int8 scale, and spiky outputs stay in float."""
        weight, bias = self._floats(f"{name}.weight"), self._floats(f"{name}.bias")
        if min(weight.shape) < WIDE_MODEL:
            return self.op("DynamicQuantizeMatMul", states, *_int8(weight), "", bias)
        narrows = weight.shape[1] > weight.shape[0]
        spiky = np.argsort(-np.abs(weight).max(axis=1))[: FLOAT_OUTPUTS if narrows else 0]
        exact, weight[spiky] = weight[spiky], 0
        largest = self.op("ReduceMax", self.op("Abs", states), axes=[-1])
        scale = self.op("Max", largest, np.float32(1e-6))
        result = self.op("DynamicQuantizeMatMul", self.op("Div", states, scale), *_int8(weight))
        result = self.op("Add", self.op("Mul", result, scale), bias)
        if not narrows:
            return result
        places = np.eye(len(weight), dtype=np.float32)[spiky]
        return self.op("Add", result, self.op("MatMul", self.op("MatMul", states, exact.T), places))

    def _attend(self, states: str, name: str) -> str:
        parts = (self._linear(states, f"{name}.{part}") for part in ("query", "key", "value"))
        return self.op("MultiHeadAttention", *parts, num_heads=self._heads)

    def _attend_by_distance(self, states: str, name: str) -> str:
        """DeBERTa scores each token against all 512 relative positions and gathers those it needs.

        Here the position tables are projected once, and a text reads only the distances it has.
        """
        query, key, value = (
            self._by_head(self._linear(states, f"{name}.{part}_proj"))
            for part in ("query", "key", "value")
        )
        positions = self._positions
        scores = self.op("MatMul", query, self._turned(key))
        ahead = self._by_distance(query, positions[::-1], f"{name}.key_proj")
        behind = self._turned(self._by_distance(key, positions, f"{name}.query_proj"))
        scores = self.op("Add", self.op("Add", scores, ahead), behind)
        scaled = self.op("Mul", scores, np.float32((3 * self._head_size) ** -0.5))
        mixed = self.op("MatMul", self.op("Softmax", scaled), value)
        by_token = self.op("Transpose", mixed, perm=[1, 0, 2])
        return self.op("Reshape", by_token, [1, -1, self._config["hidden_size"]])

    def _by_head(self, states: str) -> str:
        split = self.op("Reshape", states, [-1, self._heads, self._head_size])
        return self.op("Transpose", split, perm=[1, 0, 2])

    def _turned(self, by_head: str) -> str:
        return self.op("Transpose", by_head, perm=[0, 2, 1])

    @cached_property
    def _positions(self) -> Array:
        """A row for each distance from -window to window. Far ones share rows, by logarithm."""
        config, span = self._config, self._config["position_buckets"]
        table = self._floats("deberta.encoder.rel_embeddings.weight")
        table -= table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        table *= self._floats("deberta.encoder.LayerNorm.weight")
        table += self._floats("deberta.encoder.LayerNorm.bias")
        farthest = max(config["max_relative_positions"], 0) or config["max_position_embeddings"]
        distances, near = np.arange(-self._window, self._window + 1), span // 2
        share = np.log(np.maximum(abs(distances), near) / near) / np.log((farthest - 1) / near)
        far = np.sign(distances) * (np.ceil(share * (near - 1)).astype(int) + near)
        buckets = np.where(abs(distances) <= near, distances, far)
        return np.asarray(table[(buckets + span).clip(0, 2 * span - 1)])

    def _by_distance(self, states: str, positions: Array, name: str) -> str:
        """Row i, column j: token i against the projected position for j - i."""
        projected = positions @ self._floats(f"{name}.weight").T + self._floats(f"{name}.bias")
        table = projected.reshape(-1, self._heads, self._head_size).transpose(1, 2, 0)
        first, last = (self.op(way, [self._window], self._length) for way in ("Sub", "Add"))
        wide = self.op("MatMul", states, self.op("Slice", table, first, last, [2]))
        # Reading rows that are one shorter shifts each row a place further than the last.
        flat = self.op("Reshape", wide, [self._heads, -1])
        shifted = self.op("Slice", flat, self._length, [_END], [1])
        shape = self.op("Concat", [self._heads], self._length, [-1], axis=0)
        return self.op("Slice", self.op("Reshape", shifted, shape), [0], self._length, [2])


def _int8(weight: Array) -> tuple[Array, Array]:
    """A matrix with a column for each output, and each column's scale."""
    scales = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
    scales[scales == 0] = 1
    return np.rint(weight / scales[:, None]).astype(np.int8).T, scales


def streamlined(file: Path, in_float: bool) -> bytes:
    """A ready int8 graph without its attention mask, and if asked with its products in float."""
    model = onnx.load(file)
    nodes = model.graph.node
    makers = {output: node for node in nodes for output in node.output}
    users = {name: node for node in nodes for name in node.input}
    for node in nodes:
        if node.op_type == "Softmax":
            node.input[0] = makers[node.input[0]].input[0]
    if not in_float:
        return _in_use(model)
    arrays = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    for node in [node for node in nodes if node.op_type == "MatMulInteger"]:
        name = node.input[1].removesuffix("_quantized")
        weight = arrays[f"{name}_quantized"] * arrays[f"{name}_scale"]
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
        # The integer product is cast, then scaled.
        scaled = users[users[node.output[0]].output[0]]
        scaled.op_type, scaled.input[:] = "MatMul", [makers[node.input[0]].input[0], name]
    return _in_use(model)


def _in_use(model: onnx.ModelProto) -> bytes:
    """The model without the nodes and weights that its outputs do not depend on."""
    graph, nodes = model.graph, []
    needed = {output.name for output in graph.output}
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    weights = [each for each in graph.initializer if each.name in needed]
    kept = helper.make_graph(nodes[::-1], graph.name, graph.input, graph.output, weights)
    lean = helper.make_model(kept, ir_version=model.ir_version, opset_imports=model.opset_import)
    return bytes(lean.SerializeToString())
