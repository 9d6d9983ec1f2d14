"""Converts a cross-encoder to an int8 ONNX graph. Runs as a child process, since it loads torch.

Usage: python -m core.encoders.export MODEL FOLDER
"""

import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

from core.encoders.files import has_weights


def export(name: str, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    offline = has_weights(name)
    tokenizer: Any = AutoTokenizer.from_pretrained(name, local_files_only=offline)
    model = AutoModelForSequenceClassification.from_pretrained(
        name, local_files_only=offline, attn_implementation="eager", dtype=torch.float32
    ).eval()
    sample = tokenizer("Which boat leaves first?", "The ferry leaves at six.", return_tensors="pt")
    # Texts are never padded, so the graph needs no attention mask.
    inputs = [key for key in ("input_ids", "token_type_ids") if key in sample]

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> Any:
            return self.model(**dict(zip(inputs, values, strict=True))).logits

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
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
    about = {"labels": labels, "window": min(tokenizer.model_max_length, 512)}
    (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        print(error)
        sys.exit(1)
