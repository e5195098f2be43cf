"""Where a spec's attention layers differ from tf.keras's: their calls and their weights' names."""

import re
from typing import Any

import tensorflow as tf
import tf_keras as keras


class PositionEmbedding(keras.layers.Layer):  # type: ignore[misc]
    """KerasHub's, which needs Keras 3."""

    def __init__(self, sequence_length: int, initializer: Any = "glorot_uniform", **options: Any):
        super().__init__(**options)
        self.sequence_length, self.initializer = sequence_length, initializer

    def build(self, shape: Any) -> None:
        size = self.sequence_length, shape[-1]
        self.embeddings = self.add_weight("embeddings", size, initializer=self.initializer)

    def call(self, x: Any) -> Any:
        if x.shape.rank < 3 or x.shape[-2] > self.sequence_length:
            raise ValueError("the input is no sequence, or too long")
        return tf.broadcast_to(self.embeddings[: x.shape[-2]], tf.shape(x))


class MultiHeadAttention(keras.layers.MultiHeadAttention):  # type: ignore[misc]
    """Takes its inputs as a spec lists them, and use_causal_mask as an option."""

    def __init__(self, use_causal_mask: bool = False, **options: Any):
        super().__init__(**options)
        self.causal = use_causal_mask

    def __call__(self, inputs: Any, *rest: Any, **keywords: Any) -> Any:
        if rest or "value" in keywords:  # a model is replaying the call below
            return super().__call__(inputs, *rest, **keywords)
        tensors = inputs if isinstance(inputs, list) else [inputs, inputs]
        if any(tensor.shape.rank != tensors[0].shape.rank for tensor in tensors):
            raise ValueError("the inputs differ in rank")
        if tensors[1].shape[1:-1] != tensors[-1].shape[1:-1]:
            raise ValueError("the value and the key differ in their steps")
        return super().__call__(*tensors, use_causal_mask=self.causal)


LAYERS = {"MultiHeadAttention": MultiHeadAttention, "PositionEmbedding": PositionEmbedding}


def join_projection(name: str) -> str:
    """attend/query_kernel:0 for attend/query/kernel:0. Any other name stays as it is."""
    return re.sub(r"/(query|key|value|attention_output)/(kernel|bias)", r"/\1_\2", name)
