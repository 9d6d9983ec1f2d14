"""Converts a cross-encoder of the user's own choice. Runs as a child process, since it loads torch.

Usage: python -m core.encoders.export MODEL FOLDER
"""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

from core.encoders.converting import describe
from core.encoders.files import has_weights
from core.encoders.graphs import FLOAT_OUTPUTS, WIDE_MODEL, is_deberta_v3, write_graph


def _protect_outliers(model: Any) -> None:
    """Gives each token its own int8 scale, and keeps the spikiest outputs of a layer in float."""
    import torch

    class Protected(torch.nn.Module):
        def __init__(self, linear: torch.nn.Linear) -> None:
            super().__init__()
            weight, self.bias = linear.weight.detach(), linear.bias
            self.narrows = linear.in_features > linear.out_features
            if self.narrows:
                spiky = weight.abs().amax(1).topk(FLOAT_OUTPUTS).indices
                self.exact = weight[spiky]
                self.places = torch.eye(len(weight))[:, spiky]
                weight = weight.index_fill(0, spiky, 0)
            self.weight = torch.nn.Parameter(weight.T.contiguous())

        def forward(self, states: torch.Tensor) -> Any:
            scale = states.abs().amax(-1, keepdim=True).clamp(min=1e-6)
            result = (states / scale) @ self.weight * scale + self.bias
            if not self.narrows:
                return result
            # The quantiser leaves a product alone when its constant is on the left.
            return result + (self.places @ (self.exact @ states.transpose(-1, -2))).transpose(
                -1, -2
            )

    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            is_linear = isinstance(child, torch.nn.Linear) and child.bias is not None
            if is_linear and min(child.weight.shape) >= WIDE_MODEL:
                setattr(parent, name, Protected(child))


def export(name: str, folder: Path) -> None:
    import torch
    from transformers import (
        AutoConfig,
        AutoModelForQuestionAnswering,
        AutoModelForSequenceClassification,
        AutoTokenizer,
    )

    offline = has_weights(name)
    tokenizer: Any = AutoTokenizer.from_pretrained(name, local_files_only=offline)
    architectures = AutoConfig.from_pretrained(name, local_files_only=offline).architectures or []
    marks_spans = any("QuestionAnswering" in architecture for architecture in architectures)
    kind = AutoModelForQuestionAnswering if marks_spans else AutoModelForSequenceClassification
    model = kind.from_pretrained(
        name, local_files_only=offline, attn_implementation="eager", dtype=torch.float32
    ).eval()
    window, config = min(tokenizer.model_max_length, 512), model.config.to_dict()
    if is_deberta_v3(config) and not marks_spans:
        weights = model.state_dict()
        write_graph(config, lambda key: weights[key].numpy(), window, folder / "model.onnx")
    else:
        _trace(model, tokenizer, marks_spans, folder)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    describe(folder, config, window)


def _trace(model: Any, tokenizer: Any, marks_spans: bool, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    _protect_outliers(model)
    sample = tokenizer("Which boat leaves first?", "The ferry leaves at six.", return_tensors="pt")
    # Texts are never padded, so the graph needs no attention mask.
    inputs = [key for key in ("input_ids", "token_type_ids") if key in sample]

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> Any:
            output = self.model(**dict(zip(inputs, values, strict=True)))
            if marks_spans:
                return torch.stack([output.start_logits, output.end_logits], dim=1)
            return output.logits

    full = folder / "full.onnx"
    torch.onnx.export(
        Logits().eval(),
        tuple(sample[key] for key in inputs),
        str(full),
        input_names=inputs,
        output_names=["logits"],
        dynamic_axes={key: {1: "tokens"} for key in inputs},
        opset_version=17,
        dynamo=False,
    )
    # Seven-bit weights cannot overflow the 16-bit sums that AVX2 processors use.
    quantize_dynamic(
        full,
        folder / "model.onnx",
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,
    )
    full.unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        print(error)
        sys.exit(1)
