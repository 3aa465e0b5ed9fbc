"""Sentence embeddings from a BERT or MPNet model, on ONNX Runtime with 8-bit weights.

Not every model is published in ONNX form, and exporting one takes PyTorch, so the
graph is put together here from the published weights.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from .sources import unit
from .workdir import Array, Record, work

MOST_TOKENS = 48
BATCH_TOKENS = 512  # so that a layer's activations stay in the processor's cache
CONTRIB = "com.microsoft"
# The names of an attention block's query, key, value, output and normalization.
ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}


class Graph:
    """The encoder's layers.  Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: Record, weights: dict[str, Array]) -> None:
        self.config, self.weights = config, weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: object) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def linear(self, source: str, name: str) -> str:
        matrix, bias = self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]
        # Larger weights would overflow the 16-bit sums of AVX2's multiplication of bytes.
        scale = (np.abs(matrix).max(axis=0) / 63).astype(np.float32)
        rounded = np.rint(matrix / scale).astype(np.int8)
        # A few of MPNet's tokens have huge activations; under one scale they would blur the rest.
        largest = self.node("ReduceMax", self.node("Abs", source), axes=[-1])
        scaled = self.node("Div", source, largest)
        product = self.node("DynamicQuantizeMatMul", scaled, rounded, scale, domain=CONTRIB)
        return self.node("Add", self.node("Mul", product, largest), bias)

    def normalize(self, source: str, name: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        epsilon = self.config["layer_norm_eps"]
        return self.node("LayerNormalization", source, gain, bias, epsilon=epsilon)

    def attention(self, source: str, prefix: str) -> str:
        *inputs, output, norm = (f"{prefix}.{n}" for n in ATTENTION[self.config["model_type"]])
        projected = [self.linear(source, name) for name in inputs]
        heads = self.config["num_attention_heads"]
        mixed = self.node(
            "MultiHeadAttention", *projected, "", "", "bias", num_heads=heads, domain=CONTRIB
        )
        return self.normalize(self.node("Add", source, self.linear(mixed, output)), norm)

    def feed_forward(self, source: str, prefix: str) -> str:
        inner = self.linear(source, f"{prefix}.intermediate.dense")
        outer = self.linear(self.node("Gelu", inner, domain=CONTRIB), f"{prefix}.output.dense")
        return self.normalize(self.node("Add", source, outer), f"{prefix}.output.LayerNorm")

    def serialize(self) -> bytes:
        state = self.normalize("tokens", "embeddings.LayerNorm")
        for layer in range(self.config["num_hidden_layers"]):
            prefix = f"encoder.layer.{layer}"
            state = self.feed_forward(self.attention(state, f"{prefix}.attention"), prefix)
        *inputs, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in ("tokens", "bias", state)
        )
        graph = helper.make_graph(self.nodes, "encoder", inputs, [output], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())


def relative_buckets(length: int) -> Array:
    """MPNet's 32 classes of offset between two tokens: exact up to 8, then logarithmic."""
    offset = np.arange(length) - np.arange(length)[:, None]
    gap = np.abs(offset)
    far = 8 + (2 * np.log2(np.maximum(gap, 8) / 8)).astype(int)
    return np.asarray(16 * (offset > 0) + np.where(gap < 8, gap, np.minimum(far, 15)))


class Encoder:
    """Unit vectors: the mean of the last layer over a text's tokens.  Uses one thread."""

    def __init__(self, model: str) -> None:
        config, weights, tokenizer = (
            hf_hub_download(model, name, cache_dir=work() / "models")
            for name in ("config.json", "model.safetensors", "tokenizer.json")
        )
        self.config, self.weights = json.loads(Path(config).read_text()), load_file(weights)
        self.tokenizer = Tokenizer.from_file(tokenizer)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = Graph(self.config, self.weights).serialize()
        self.session = onnxruntime.InferenceSession(graph, options)

    def inputs(self, ids: Array) -> dict[str, Array]:
        """The tokens' vectors with their positions, and the bias of the attention scores."""
        length = ids.shape[1]
        tokens = self.weights["embeddings.word_embeddings.weight"][ids]
        positions = self.weights["embeddings.position_embeddings.weight"]
        if self.config["model_type"] == "mpnet":
            bias = self.weights["encoder.relative_attention_bias.weight"][relative_buckets(length)]
            # Its positions count from after the padding token's.
            return {
                "tokens": tokens + positions[2 : length + 2],
                "bias": bias.T.swapaxes(1, 2)[None],
            }
        tokens += positions[:length] + self.weights["embeddings.token_type_embeddings.weight"][0]
        return {"tokens": tokens, "bias": np.zeros((1, 1, length, length), np.float32)}

    def tokenize(self, text: str) -> list[int]:
        encoding = self.tokenizer.encode(text)
        *ids, end = np.compress(encoding.attention_mask, encoding.ids).tolist()
        return [*ids[: MOST_TOKENS - 1], end]

    def encode(self, texts: Sequence[str]) -> Array:
        """A batch holds texts of one length, so that nothing is padded or masked."""
        ids = [self.tokenize(text) for text in texts]
        by_length = defaultdict(list)
        for number, each in enumerate(ids):
            by_length[len(each)].append(number)
        vectors = np.empty((len(texts), self.config["hidden_size"]), np.float32)
        for length, numbers in by_length.items():
            for batch in np.array_split(numbers, len(numbers) * length // BATCH_TOKENS + 1):
                (states,) = self.session.run(None, self.inputs(np.array([ids[n] for n in batch])))
                vectors[batch] = states.mean(axis=1)
        return unit(vectors)
