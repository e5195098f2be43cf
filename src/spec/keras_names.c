#include "spec/keras_names.h"

#include <ctype.h>

/* All that tf.keras 2.19 has, whether cnet has it or not: the list is asked only about names that
 * were not found, so it need not change when one is added. A space ends each component, and = joins
 * its spellings. Those that differ only in case and underscores are left out. */
static const struct {
    const char *noun, *names;
} catalog[] = {
    {"layer",
     "Activation ActivityRegularization Add AdditiveAttention AlphaDropout Attention Average "
     "AveragePooling1D=AvgPool1D AveragePooling2D=AvgPool2D AveragePooling3D=AvgPool3D "
     "BatchNormalization Bidirectional CategoryEncoding CenterCrop Concatenate "
     "Conv1D=Convolution1D Conv1DTranspose=Convolution1DTranspose Conv2D=Convolution2D "
     "Conv2DTranspose=Convolution2DTranspose Conv3D=Convolution3D "
     "Conv3DTranspose=Convolution3DTranspose ConvLSTM1D ConvLSTM2D ConvLSTM3D Cropping1D "
     "Cropping2D Cropping3D Dense DenseFeatures DepthwiseConv1D DepthwiseConv2D Discretization "
     "Dot Dropout ELU EinsumDense Embedding Flatten GRU GRUCell GaussianDropout GaussianNoise "
     "GlobalAveragePooling1D=GlobalAvgPool1D GlobalAveragePooling2D=GlobalAvgPool2D "
     "GlobalAveragePooling3D=GlobalAvgPool3D GlobalMaxPool1D=GlobalMaxPooling1D "
     "GlobalMaxPool2D=GlobalMaxPooling2D GlobalMaxPool3D=GlobalMaxPooling3D GroupNormalization "
     "HashedCrossing Hashing Identity IntegerLookup LSTM LSTMCell Lambda LayerNormalization "
     "LeakyReLU LocallyConnected1D LocallyConnected2D Masking MaxPool1D=MaxPooling1D "
     "MaxPool2D=MaxPooling2D MaxPool3D=MaxPooling3D Maximum Minimum MultiHeadAttention "
     "Multiply Normalization PReLU Permute RNN RandomBrightness RandomContrast RandomCrop "
     "RandomFlip RandomHeight RandomRotation RandomTranslation RandomWidth RandomZoom ReLU "
     "RepeatVector Rescaling Reshape Resizing SeparableConv1D=SeparableConvolution1D "
     "SeparableConv2D=SeparableConvolution2D SimpleRNN SimpleRNNCell Softmax SpatialDropout1D "
     "SpatialDropout2D SpatialDropout3D SpectralNormalization StackedRNNCells StringLookup "
     "Subtract TextVectorization ThresholdedReLU TimeDistributed UnitNormalization "
     "UpSampling1D UpSampling2D UpSampling3D ZeroPadding1D ZeroPadding2D ZeroPadding3D "},
    {"loss",
     "BinaryCrossentropy BinaryFocalCrossentropy CategoricalCrossentropy "
     "CategoricalFocalCrossentropy CategoricalHinge CosineSimilarity Hinge Huber "
     "KLD=KLDivergence=kullback_leibler_divergence LogCosh MAE=MeanAbsoluteError "
     "MAPE=MeanAbsolutePercentageError MSE=MeanSquaredError MSLE=MeanSquaredLogarithmicError "
     "Poisson SparseCategoricalCrossentropy SquaredHinge "},
    {"metric",
     "AUC Accuracy BinaryAccuracy BinaryCrossentropy BinaryIoU CategoricalAccuracy "
     "CategoricalCrossentropy CategoricalHinge CosineSimilarity F1Score FBetaScore "
     "FalseNegatives FalsePositives Hinge IoU KLD=KLDivergence=kullback_leibler_divergence "
     "LogCoshError=log_cosh MAE=MeanAbsoluteError MAPE=MeanAbsolutePercentageError "
     "MSE=MeanSquaredError MSLE=MeanSquaredLogarithmicError Mean MeanIoU MeanMetricWrapper "
     "MeanRelativeError MeanTensor OneHotIoU OneHotMeanIoU Poisson Precision PrecisionAtRecall "
     "R2Score Recall RecallAtPrecision RootMeanSquaredError SensitivityAtSpecificity "
     "SparseCategoricalAccuracy SparseCategoricalCrossentropy SparseTopKCategoricalAccuracy "
     "SpecificityAtSensitivity SquaredHinge Sum TopKCategoricalAccuracy TrueNegatives "
     "TruePositives binary_focal_crossentropy categorical_focal_crossentropy "},
    {"optimizer", "Adadelta Adafactor Adagrad Adam AdamW Adamax Ftrl Lion Nadam RMSprop SGD "},
    {"learning-rate schedule",
     "CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay PiecewiseConstantDecay "
     "PolynomialDecay "},
    {"callback",
     "BackupAndRestore BaseLogger CSVLogger EarlyStopping History LambdaCallback "
     "LearningRateScheduler ModelCheckpoint ProgbarLogger ReduceLROnPlateau RemoteMonitor "
     "TensorBoard TerminateOnNaN "},
    {"initializer",
     "Constant GlorotNormal GlorotUniform HeNormal HeUniform Identity LecunNormal LecunUniform "
     "Ones Orthogonal RandomNormal RandomUniform TruncatedNormal VarianceScaling Zeros "},
    {"regularizer", "L1 L1L2 L2 OrthogonalRegularizer "},
    {"constraint", "MaxNorm MinMaxNorm NonNeg RadialConstraint UnitNorm "},
    {"activation",
     "elu exponential gelu hard_sigmoid linear mish relu selu sigmoid softmax softplus "
     "softsign swish=silu tanh leaky_relu relu6 log_softmax "},
};

typedef struct Spelling {
    const char *start;
    size_t length;
} Spelling;

/* Whether they differ only as MeanSquaredError does from mean_squared_error. */
static bool are_alike(Spelling a, Spelling b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.length && a.start[i] == '_')
            i++;
        while (j < b.length && b.start[j] == '_')
            j++;
        if (i == a.length || j == b.length)
            return i == a.length && j == b.length;
        if (tolower((unsigned char)a.start[i]) != tolower((unsigned char)b.start[j]))
            return false;
    }
}

/* The word of `list` that is like `wanted`; its start is null if there is none. */
static Spelling find_word(const char *list, Spelling wanted)
{
    static const char separators[] = " ,=";
    for (const char *at = list; *at; at += strspn(at, separators)) {
        Spelling word = {.start = at, .length = strcspn(at, separators)};
        if (are_alike(word, wanted))
            return word;
        at += word.length;
    }
    return (Spelling){0};
}

/* The first spelling of the component that Keras has under that name, or null. */
static const char *find_component(const char *noun, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(catalog); i++) {
        if (!text_equal(catalog[i].noun, noun))
            continue;
        const char *at = find_word(catalog[i].names, (Spelling){name, strlen(name)}).start;
        while (at && at > catalog[i].names && at[-1] != ' ')
            at--;
        return at;
    }
    return NULL;
}

/* The name among `offered` that is a spelling of `component`. */
static Spelling find_synonym(const char *component, const char *offered)
{
    for (const char *at = component;; at++) {
        Spelling spelling = {.start = at, .length = strcspn(at, " =")};
        Spelling found = find_word(offered, spelling);
        at += spelling.length;
        if (found.start || *at != '=')
            return found;
    }
}

void keras_names_explain(const char *noun, Hint *hint, Error *error)
{
    const char *component = find_component(noun, hint->given), *offered = text_get(&hint->all);
    if (!component || !hint->distance) {
        hint_explain(hint, error);
        return;
    }
    Spelling synonym = find_synonym(component, offered);
    if (synonym.start)
        error_append(error, "; did you mean '%.*s'?", (int)synonym.length, synonym.start);
    else
        error_append(error, "; Keras has it, but it is not supported here; choose from %s",
                     offered);
    hint_free(hint);
}
