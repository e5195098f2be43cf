"""Writes cases.json: what tf.keras's TextVectorization makes of some texts, under many options."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

TRAINING = [
    "The cat sat; the CAT sat on the mat.",
    "It's a dog's life -- isn't it?",
    'She said "no",\nthen\t"NO" again',
    "Élan, ÉLAN and élan; e\u0301lan, İ, ß, “quoted” — non\u00a0breaking\u2003space",
    "猫 が 座った 猫 🐈 🐈",
    "",
    "NA",
    "3.0",
    "?",
    "a\\b [UNK] a_b ~x~ \x0bv\x0cf",
    "the dog sat",
]
LATER = ["the cat and THE bird sat on a dog, on a mat", "ÉLAN 🐈 zebra", "", "NA", "!!"]
OPTIONS: list[dict[str, Any]] = [
    {},
    {"standardize": None, "max_tokens": 20, "output_sequence_length": 6},
    {"standardize": "lower", "ngrams": [3, 1], "output_sequence_length": 20},
    {"standardize": "strip_punctuation", "split": "character", "output_sequence_length": 16},
    {"split": None, "output_sequence_length": 1},
    {"output_mode": "multi_hot", "ngrams": 2, "max_tokens": 24},
    {"output_mode": "multi_hot", "split": None, "max_tokens": 14, "pad_to_max_tokens": True},
    {"output_mode": "count", "split": "character", "ngrams": [2, 3], "max_tokens": 30},
    {"output_mode": "tf_idf", "max_tokens": 12},
    {"output_mode": "tf_idf", "max_tokens": 40, "pad_to_max_tokens": True},
    {"vocabulary": ["", "[UNK]", "sat", "猫", "30"], "output_sequence_length": 5},
    {"output_mode": "tf_idf", "vocabulary": ["the", "cat"], "idf_weights": [0.5, 2]},
    {"output_mode": "tf_idf", "vocabulary": ["[UNK]", "sat"], "idf_weights": [0.25, 3]},
]


def record(options: dict[str, Any]) -> dict[str, Any]:
    ngrams = options.get("ngrams")
    layer = tf_keras.layers.TextVectorization(
        **options | {"ngrams": tuple(ngrams) if isinstance(ngrams, list) else ngrams}
    )
    if "vocabulary" not in options:
        layer.adapt(TRAINING)
    outputs = layer(tf.constant(TRAINING + LATER)[:, None]).numpy()
    vocabulary = [str(token) for token in layer.get_vocabulary(include_special_tokens=False)]
    return {
        "options": options,
        "vocabulary": vocabulary,
        "outputs": [
            [round(value, 6) or 0 for value in row] for row in np.asarray(outputs).tolist()
        ],
    }


def main() -> None:
    lines = [{"training": TRAINING, "later": LATER}, *map(record, OPTIONS)]
    text = ",\n".join(json.dumps(line, separators=(",", ":")) for line in lines)
    Path(__file__).with_name("cases.json").write_text(f"[{text}]\n", encoding="ascii")


if __name__ == "__main__":
    main()
