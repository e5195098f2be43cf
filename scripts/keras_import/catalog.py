"""What cnet has, in Keras's words. A test holds these tables against `cnet schema`."""

from typing import Any

Options = dict[str, Any]
# From a class to its options, each with cnet's default.
Family = dict[str, Options]

REQUIRED = ...


def weight(role: str, initializer: str) -> Options:
    return {
        f"{role}_initializer": initializer,
        f"{role}_regularizer": None,
        f"{role}_constraint": None,
    }


AFFINE = {
    "activation": "linear",
    "use_bias": True,
    **weight("kernel", "glorot_uniform"),
    **weight("bias", "zeros"),
}
WINDOW = {"kernel_size": REQUIRED, "strides": 1, "padding": "valid", "dilation_rate": 1}
CONVOLUTION = {"filters": REQUIRED, **WINDOW, **AFFINE}
DEPTHWISE = {
    **WINDOW,
    "depth_multiplier": 1,
    "activation": "linear",
    "use_bias": True,
    **weight("depthwise", "glorot_uniform"),
    **weight("bias", "zeros"),
}
SEPARABLE = {"filters": REQUIRED, **DEPTHWISE, **weight("pointwise", "glorot_uniform")}
POOLING = {"pool_size": 2, "strides": None, "padding": "valid"}
NORMALIZING = {
    "axis": -1,
    "epsilon": 0.001,
    "center": True,
    "scale": True,
    **weight("beta", "zeros"),
    **weight("gamma", "ones"),
}
WARPING = {"fill_mode": "reflect", "interpolation": "bilinear", "fill_value": 0, "seed": None}
RECURRENT = {
    "units": REQUIRED,
    **AFFINE,
    "activation": "tanh",
    **weight("recurrent", "orthogonal"),
    **dict.fromkeys(["return_sequences", "go_backwards", "zero_output_for_mask"], False),
    "dropout": 0,
    "recurrent_dropout": 0,
}
GATED = {**RECURRENT, "recurrent_activation": "sigmoid"}

LAYERS: Family = {
    "Activation": {"activation": REQUIRED},
    "Add": {},
    "Average": {},
    "AveragePooling1D": POOLING,
    "AveragePooling2D": POOLING,
    "BatchNormalization": {
        "momentum": 0.99,
        **NORMALIZING,
        "moving_mean_initializer": "zeros",
        "moving_variance_initializer": "ones",
        "renorm": False,
        "renorm_clipping": None,
        "renorm_momentum": 0.99,
        "fused": True,
        "training": True,
    },
    "Bidirectional": {"layer": REQUIRED, "merge_mode": "concat", "backward_layer": None},
    "Concatenate": {"axis": -1},
    "Conv1D": {**CONVOLUTION, "groups": 1},
    "Conv1DTranspose": CONVOLUTION,
    "Conv2D": {**CONVOLUTION, "groups": 1},
    "Conv2DTranspose": CONVOLUTION,
    "Cropping1D": {"cropping": 1},
    "Cropping2D": {"cropping": 0},
    "Dense": {"units": REQUIRED, **AFFINE},
    "DepthwiseConv1D": DEPTHWISE,
    "DepthwiseConv2D": DEPTHWISE,
    "Dot": {"axes": REQUIRED, "normalize": False},
    "Dropout": {"rate": REQUIRED, "noise_shape": None, "seed": None},
    "Embedding": {
        "input_dim": None,
        "output_dim": REQUIRED,
        **weight("embeddings", "uniform"),
        "mask_zero": False,
    },
    "Flatten": {},
    "GaussianNoise": {"stddev": REQUIRED, "seed": None},
    "GlobalAveragePooling1D": {"keepdims": False},
    "GlobalAveragePooling2D": {"keepdims": False},
    "GlobalMaxPooling1D": {"keepdims": False},
    "GlobalMaxPooling2D": {"keepdims": False},
    "GRU": {**GATED, "reset_after": True},
    "LayerNormalization": NORMALIZING,
    "LeakyReLU": {"alpha": 0.3},
    "LSTM": {**GATED, "unit_forget_bias": True},
    "Masking": {"mask_value": 0},
    "MaxPooling1D": POOLING,
    "MaxPooling2D": POOLING,
    "MultiHeadAttention": {
        "num_heads": REQUIRED,
        "key_dim": REQUIRED,
        "value_dim": None,
        "dropout": 0,
        "use_bias": True,
        "use_causal_mask": False,
        "output_shape": None,
        **weight("kernel", "glorot_uniform"),
        **weight("bias", "zeros"),
        "seed": None,
    },
    "Multiply": {},
    "Normalization": {"axis": -1, "mean": None, "variance": None, "invert": False},
    "Permute": {"dims": REQUIRED},
    "PositionEmbedding": {"sequence_length": REQUIRED, "initializer": "glorot_uniform"},
    "RandomBrightness": {"factor": REQUIRED, "value_range": [0, 255], "seed": None},
    "RandomContrast": {"factor": REQUIRED, "seed": None},
    "RandomCrop": {"height": REQUIRED, "width": REQUIRED, "seed": None},
    "RandomFlip": {"mode": "horizontal_and_vertical", "seed": None},
    "RandomRotation": {"factor": REQUIRED, **WARPING},
    "RandomTranslation": {"height_factor": REQUIRED, "width_factor": REQUIRED, **WARPING},
    "RandomZoom": {"height_factor": REQUIRED, "width_factor": None, **WARPING},
    "ReLU": {"max_value": None, "negative_slope": 0, "threshold": 0},
    "RepeatVector": {"n": REQUIRED},
    "Rescaling": {"scale": REQUIRED, "offset": 0},
    "Reshape": {"target_shape": REQUIRED},
    "Resizing": {
        "height": REQUIRED,
        "width": REQUIRED,
        "interpolation": "bilinear",
        "crop_to_aspect_ratio": False,
    },
    "SeparableConv1D": SEPARABLE,
    "SeparableConv2D": SEPARABLE,
    "SimpleRNN": RECURRENT,
    "Softmax": {"axis": -1},
    "SpatialDropout1D": {"rate": REQUIRED, "seed": None},
    "SpatialDropout2D": {"rate": REQUIRED, "seed": None},
    "Subtract": {},
    "UpSampling1D": {"size": 2},
    "TimeDistributed": {"layer": REQUIRED},
    "UpSampling2D": {"size": 2, "interpolation": "nearest"},
    "ZeroPadding1D": {"padding": 1},
    "ZeroPadding2D": {"padding": 1},
}
# What TimeDistributed can wrap.
STEPWISE = {"Activation", "BatchNormalization", "Dense", "Dropout", "GaussianNoise", "LeakyReLU"}
STEPWISE |= {"LayerNormalization", "ReLU", "Softmax"}
MERGES = {"Add", "Average", "Concatenate", "Dot", "Multiply", "Subtract"}
# The functions of keras.ops that are saved or rewritten under the name of a layer like them.
OPS = {"Add", "Concatenate", "Multiply", "Rescaling", "Reshape", "Softmax", "Subtract"}

# Layers that cnet has, but that would not predict as they do in one version of Keras, and why.
UNSUPPORTED = {
    ("RandomCrop", 3): "RandomCrop predicts on the whole image in Keras 3, but on its centre in "
    "cnet; save the model without it, and add it to the spec",
}

ENTROPY = {"from_logits": False, "label_smoothing": 0, "reduction": "auto"}
FOCAL = {"alpha": 0.25, "gamma": 2, **ENTROPY}
LOSSES: Family = {
    "BinaryCrossentropy": ENTROPY,
    "BinaryFocalCrossentropy": {"apply_class_balancing": False, **FOCAL},
    "CategoricalCrossentropy": ENTROPY,
    "CategoricalFocalCrossentropy": FOCAL,
    "Huber": {"delta": 1, "reduction": "auto"},
    "MeanAbsoluteError": {"reduction": "auto"},
    "MeanAbsolutePercentageError": {"reduction": "auto"},
    "MeanSquaredError": {"reduction": "auto"},
    "SparseCategoricalCrossentropy": {"from_logits": False, "reduction": "auto"},
}
COUNTS = "FalseNegatives", "FalsePositives", "TrueNegatives", "TruePositives"
RATIO = dict.fromkeys(["thresholds", "top_k", "class_id"])
METRICS: Family = {
    "accuracy": {},
    "AUC": {
        "num_thresholds": 200,
        "curve": "ROC",
        "summation_method": "interpolation",
        "thresholds": None,
        "multi_label": False,
        "num_labels": None,
        "label_weights": None,
        "from_logits": False,
    },
    **{count: {"thresholds": None} for count in COUNTS},
    "BinaryAccuracy": {"threshold": 0.5},
    "CategoricalAccuracy": {},
    "F1Score": {"average": None, "threshold": None},
    "MeanAbsoluteError": {},
    "MeanAbsolutePercentageError": {},
    "MeanIoU": {
        "num_classes": REQUIRED,
        "ignore_class": None,
        "sparse_y_true": True,
        "sparse_y_pred": True,
    },
    "MeanSquaredError": {},
    "Precision": RATIO,
    "R2Score": {"class_aggregation": "uniform_average", "num_regressors": 0},
    "Recall": RATIO,
    "RootMeanSquaredError": {},
    "SparseCategoricalAccuracy": {},
    "SparseTopKCategoricalAccuracy": {"k": 5},
    "TopKCategoricalAccuracy": {"k": 5},
}

STEPPING = {
    **dict.fromkeys(["weight_decay", "clipnorm", "global_clipnorm", "clipvalue"]),
    "use_ema": False,
    "ema_momentum": 0.99,
    "ema_overwrite_frequency": None,
}
NADAM = {"learning_rate": 0.001, "beta_1": 0.9, "beta_2": 0.999, "epsilon": 1e-7}
ADAM = {**NADAM, "amsgrad": False}
ADAGRAD = {"learning_rate": 0.001, "initial_accumulator_value": 0.1, "epsilon": 1e-7}
RMSPROP = {"learning_rate": 0.001, "rho": 0.9, "momentum": 0, "epsilon": 1e-7, "centered": False}
OPTIMIZERS: Family = {
    "Adadelta": {"learning_rate": 0.001, "rho": 0.95, "epsilon": 1e-7, **STEPPING},
    "Adagrad": {**ADAGRAD, **STEPPING},
    "Adam": {**ADAM, **STEPPING},
    "AdamW": {**ADAM, **STEPPING, "weight_decay": 0.004},
    "Lion": {"learning_rate": 0.0001, "beta_1": 0.9, "beta_2": 0.99, **STEPPING},
    "Nadam": {**NADAM, **STEPPING},
    "RMSprop": {**RMSPROP, **STEPPING},
    "SGD": {"learning_rate": 0.01, "momentum": 0, "nesterov": False, **STEPPING},
}
DECAY = {"initial_learning_rate": REQUIRED, "decay_steps": REQUIRED}
SCHEDULES: Family = {
    "CosineDecay": {**DECAY, "alpha": 0, "warmup_target": None, "warmup_steps": 0},
    "ExponentialDecay": {**DECAY, "decay_rate": REQUIRED, "staircase": False},
    "PiecewiseConstantDecay": {"boundaries": REQUIRED, "values": REQUIRED},
}

INITIALIZERS: Family = {
    **{
        author + distribution: {"seed": None}
        for author in ("Glorot", "He", "Lecun")
        for distribution in ("Normal", "Uniform")
    },
    "Constant": {"value": 0},
    "Ones": {},
    "Orthogonal": {"gain": 1, "seed": None},
    "RandomNormal": {"mean": 0, "stddev": 0.05, "seed": None},
    "RandomUniform": {"minval": -0.05, "maxval": 0.05, "seed": None},
    "TruncatedNormal": {"mean": 0, "stddev": 0.05, "seed": None},
    "VarianceScaling": {
        "scale": 1,
        "mode": "fan_in",
        "distribution": "truncated_normal",
        "seed": None,
    },
    "Zeros": {},
}
REGULARIZERS: Family = {"L1": {"l1": 0.01}, "L1L2": {"l1": 0, "l2": 0}, "L2": {"l2": 0.01}}
CONSTRAINTS: Family = {
    "MaxNorm": {"max_value": 2, "axis": 0},
    "NonNeg": {},
    "UnitNorm": {"axis": 0},
}

FAMILIES = {
    "layer": LAYERS,
    "loss": LOSSES,
    "metric": METRICS,
    "optimizer": OPTIMIZERS,
    "learning-rate-schedule": SCHEDULES,
    "initializer": INITIALIZERS,
    "regularizer": REGULARIZERS,
    "constraint": CONSTRAINTS,
}

# Names other than a class's own and its snake_case.
ALIASES = {
    "acc": "accuracy",
    "bce": "BinaryCrossentropy",
    "huber_loss": "Huber",
    "mae": "MeanAbsoluteError",
    "mape": "MeanAbsolutePercentageError",
    "mse": "MeanSquaredError",
}

CHOICES = {
    "activation": [
        *("linear", "relu", "sigmoid", "tanh", "softmax"),
        *("elu", "gelu", "swish", "silu", "selu", "softplus"),
        *("relu6", "hard_sigmoid", "hard_swish", "hard_silu"),
    ],
    "fill_mode": ["reflect", "constant", "wrap", "nearest"],
    "interpolation": ["nearest", "bilinear"],
    "padding": ["valid", "same"],
    "reduction": ["auto", "sum"],
}
CHOICES["recurrent_activation"] = CHOICES["activation"]

# Options that cnet lacks, each with the value at which it does nothing. Any other must be off:
# null or false.
NEUTRAL: Options = {
    "axis": -1,
    "data_format": "channels_last",
    "decay": 0,
    "dtype": "float32",
    "groups": 1,
    "label_smoothing": 0,
    "lora_rank": 0,
    "value_range": [0, 255],
}

# Options for which Keras takes None to mean the default. Elsewhere it means something else, such as
# all axes or no reduction.
NONE_IS_DEFAULT = {"activation", "fused", "l1", "l2"}

# Options that change no result, or that do so only with another that is checked.
IGNORED = {
    "autocast",
    "batch_input_shape",
    "batch_shape",
    "fn",
    "input_length",
    "input_shape",
    "is_legacy_optimizer",
    "jit_compile",
    "name",
    "synchronized",
    "trainable",
}

MAX_RANK = 6  # of one sample
