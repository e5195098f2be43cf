"""Ordinary models in a spec's vocabulary. A model is never changed once it has been timed."""

from typing import Any

Layer = dict[str, Any]


def layer(kind: str, **options: Any) -> Layer:
    return {"type": kind, **{key.rstrip("_"): value for key, value in options.items()}}


def conv(filters: int, size: int = 3, strides: int = 1, **options: Any) -> Layer:
    return layer(
        "Conv2D", filters=filters, kernel_size=size, strides=strides, padding="same", **options
    )


def dense(units: int, activation: str = "linear", **options: Any) -> Layer:
    return layer("Dense", units=units, activation=activation, **options)


NORM, RELU, POOL, FLATTEN = map(layer, ["BatchNormalization", "ReLU", "MaxPooling2D", "Flatten"])
MEAN_1D, MEAN_2D = layer("GlobalAveragePooling1D"), layer("GlobalAveragePooling2D")
LAYER_NORM = layer("LayerNormalization")
CLASSES = dense(10, "softmax")


def resnet(widths: list[int], depth: int) -> list[Layer]:
    layers, i = [conv(widths[0]), NORM, layer("ReLU", name="r0")], 0
    for width in widths:
        for block in range(depth):
            skip, strides = f"r{i}", 2 if i and not block else 1
            i += 1
            layers += [conv(width, 3, strides), NORM, RELU, conv(width), {**NORM, "name": f"b{i}"}]
            if strides == 2:
                layers.append(conv(width, 1, 2, name=f"p{i}", from_=skip))
                skip = f"p{i}"
            layers += [layer("Add", from_=[f"b{i}", skip]), layer("ReLU", name=f"r{i}")]
    return [*layers, MEAN_2D, CLASSES]


def vgg(widths: list[int]) -> list[Layer]:
    layers = []
    for width in widths:
        layers += [conv(width), NORM, RELU, conv(width), NORM, RELU, POOL]
    return [*layers, FLATTEN, dense(128, "relu"), CLASSES]


def unet(widths: list[int]) -> list[Layer]:
    def pair(width: int, **options: Any) -> list[Layer]:
        return [conv(width, activation="relu"), conv(width, activation="relu", **options)]

    layers = []
    for width in widths[:-1]:
        layers += [*pair(width, name=f"down{width}"), POOL]
    layers += pair(widths[-1])
    for width in reversed(widths[:-1]):
        layers += [
            layer("Conv2DTranspose", filters=width, kernel_size=2, strides=2, name=f"up{width}"),
            layer("Concatenate", from_=[f"up{width}", f"down{width}"]),
            *pair(width),
        ]
    return [*layers, conv(1, 1)]


def mlp(widths: list[int], activation: str, head: Layer) -> list[Layer]:
    return [*(dense(width, activation) for width in widths), head]


def autoencoder(widths: list[int], inputs: int) -> list[Layer]:
    return [*(each for width in widths for each in (dense(width), NORM, RELU)), dense(inputs)]


def word_bag(tokens: int, length: int, width: int) -> list[Layer]:
    return [
        layer("Embedding", input_dim=tokens, output_dim=width),
        layer("Reshape", target_shape=[length, 1, width]),
        MEAN_2D,
        dense(64, "relu"),
        CLASSES,
    ]


def token_mlp(width: int, depth: int) -> list[Layer]:
    return [LAYER_NORM, dense(4 * width, "gelu"), dense(width)] * depth + [FLATTEN, CLASSES]


def mobilenet(stages: list[tuple[int, int]]) -> list[Layer]:
    """Each stage is a width and a stride."""
    layers = [conv(stages[0][0] // 2, 3, 2), NORM, RELU]
    for width, strides in stages:
        depthwise = layer("DepthwiseConv2D", kernel_size=3, strides=strides, padding="same")
        layers += [depthwise, NORM, RELU, conv(width, 1), NORM, RELU]
    return [*layers, MEAN_2D, CLASSES]


def conv1d(width: int, depth: int) -> list[Layer]:
    convolution = layer("Conv1D", filters=width, kernel_size=3, padding="same")
    return [convolution, NORM, RELU] * depth + [MEAN_1D, CLASSES]


def lstm(units: int) -> list[Layer]:
    return [layer("LSTM", units=units), CLASSES]


def bi_gru(units: int) -> list[Layer]:
    return [layer("Bidirectional", layer=layer("GRU", units=units)), CLASSES]


def transformer(tokens: int, width: int, heads: int, depth: int) -> list[Layer]:
    attention = layer(
        "MultiHeadAttention", num_heads=heads, key_dim=width // heads, use_causal_mask=True
    )
    layers = [layer("Embedding", input_dim=tokens, output_dim=width, name="h0")]
    for i in range(depth):
        layers += [
            LAYER_NORM,
            {**attention, "name": f"a{i}"},
            layer("Add", from_=[f"h{i}", f"a{i}"], name=f"m{i}"),
            LAYER_NORM,
            dense(4 * width, "gelu"),
            dense(width, name=f"f{i}"),
            layer("Add", from_=[f"m{i}", f"f{i}"], name=f"h{i + 1}"),
        ]
    return [*layers, LAYER_NORM, dense(tokens, "softmax")]
