#include "layers/weights/initializers.h"

#include "base/random.h"
#include "layers/weights/orthogonal.h"

/* The standard deviation of a standard normal that is redrawn beyond +-2. */
#define TRUNCATED_STDDEV 0.87962566103423978

typedef enum DrawKind {
    DRAW_NONE,
    DRAW_UNIFORM,
    DRAW_NORMAL,
    DRAW_TRUNCATED,
    DRAW_ORTHOGONAL
} DrawKind;

/* VarianceScaling's choices. */
typedef enum FanMode { FAN_IN, FAN_OUT, FAN_AVERAGE } FanMode;
typedef enum ScaledDraw { SCALED_TRUNCATED, SCALED_NORMAL, SCALED_UNIFORM } ScaledDraw;

/* Shared by the whole family, each member of which reads a few. */
typedef struct InitializerOptions {
    double value, mean, stddev, minval, maxval, gain, scale;
    FanMode mode;
    ScaledDraw distribution;
    long seed;
} InitializerOptions;

typedef struct InitializerType {
    ComponentType component;
    DrawKind distribution;
    double base; /* added to every draw */
    /* If either is set, the variance is 1 / (in * fan_in + out * fan_out). */
    double in, out;
} InitializerType;

#define SEED_FIELD                                                                          \
    {                                                                                       \
        FIELD(InitializerOptions, seed, INT), .fallback = "null",                           \
                                              .help = "a seed to use instead of the spec's" \
    }

static const Field seeded[] = {SEED_FIELD, {0}};

static const Field constant_fields[] = {
    {FIELD(InitializerOptions, value, NUMBER), .fallback = "0",
     .help = "the value of every element"},
    {0},
};

static const Field normal_fields[] = {
    {FIELD(InitializerOptions, mean, NUMBER), .fallback = "0", .help = "the mean"},
    {FIELD(InitializerOptions, stddev, NUMBER), .fallback = "0.05", .range = AT_LEAST(0),
     .help = "the standard deviation, before any truncation"},
    SEED_FIELD,
    {0},
};

static const Field uniform_fields[] = {
    {FIELD(InitializerOptions, minval, NUMBER), .fallback = "-0.05", .help = "the lower bound"},
    {FIELD(InitializerOptions, maxval, NUMBER), .fallback = "0.05", .help = "the upper bound"},
    SEED_FIELD,
    {0},
};

static const Field orthogonal_fields[] = {
    {FIELD(InitializerOptions, gain, NUMBER), .fallback = "1", .help = "multiplies the matrix"},
    SEED_FIELD,
    {0},
};

static const Field scaling_fields[] = {
    {FIELD(InitializerOptions, scale, NUMBER), .fallback = "1", .range = ABOVE(0),
     .help = "the variance times the fan"},
    {FIELD(InitializerOptions, mode, CHOICE), .fallback = "fan_in",
     .choices = (const char *const[]){"fan_in", "fan_out", "fan_avg", NULL},
     .help = "the fan: a unit's inputs, an input's units, or their mean"},
    {FIELD(InitializerOptions, distribution, CHOICE), .fallback = "truncated_normal",
     .choices = (const char *const[]){"truncated_normal", "untruncated_normal", "uniform", NULL},
     .help = "what is drawn from"},
    SEED_FIELD,
    {0},
};

/* clang-format off */
#define INITIALIZER(NAME, ALIASES, HELP, FIELDS, ...) \
    &(const InitializerType){ \
        .component = {.name = (NAME), .aliases = (ALIASES), .help = (HELP), \
                      .options = {.size = sizeof(InitializerOptions), .fields = (FIELDS)}}, \
        __VA_ARGS__}.component
/* clang-format on */

const Family initializer_family = {
    .noun = "initializer",
    .types =
        (const ComponentType *const[]){
            INITIALIZER("GlorotUniform", "glorot_uniform",
                        "Uniform, variance 2 / (fan_in + fan_out).", seeded,
                        .distribution = DRAW_UNIFORM, .in = 0.5, .out = 0.5),
            INITIALIZER("GlorotNormal", "glorot_normal",
                        "Truncated normal, variance 2 / (fan_in + fan_out).", seeded,
                        .distribution = DRAW_TRUNCATED, .in = 0.5, .out = 0.5),
            INITIALIZER("HeUniform", "he_uniform", "Uniform, variance 2 / fan_in.", seeded,
                        .distribution = DRAW_UNIFORM, .in = 0.5),
            INITIALIZER("HeNormal", "he_normal", "Truncated normal, variance 2 / fan_in.", seeded,
                        .distribution = DRAW_TRUNCATED, .in = 0.5),
            INITIALIZER("LecunUniform", "lecun_uniform", "Uniform, variance 1 / fan_in.", seeded,
                        .distribution = DRAW_UNIFORM, .in = 1),
            INITIALIZER("LecunNormal", "lecun_normal", "Truncated normal, variance 1 / fan_in.",
                        seeded, .distribution = DRAW_TRUNCATED, .in = 1),
            INITIALIZER("VarianceScaling", "variance_scaling", "Variance scale / fan.",
                        scaling_fields, .base = 0),
            INITIALIZER("RandomUniform", "random_uniform uniform", "Uniform between two bounds.",
                        uniform_fields, .distribution = DRAW_UNIFORM),
            INITIALIZER("RandomNormal", "random_normal normal", "Normal.", normal_fields,
                        .distribution = DRAW_NORMAL),
            INITIALIZER("TruncatedNormal", "truncated_normal",
                        "Normal, redrawn beyond two standard deviations.", normal_fields,
                        .distribution = DRAW_TRUNCATED),
            INITIALIZER("Orthogonal", "orthogonal",
                        "A random matrix with orthonormal rows, or columns if those are fewer.",
                        orthogonal_fields, .distribution = DRAW_ORTHOGONAL),
            INITIALIZER("Constant", "constant", "One value throughout.", constant_fields,
                        .base = 0),
            INITIALIZER("Zeros", "zeros zero", "Zero throughout.", NULL, .base = 0),
            INITIALIZER("Ones", "ones one", "One throughout.", NULL, .base = 1),
            NULL,
        },
};

/* With unit scale; the uniform one lies in [-1, 1). */
static double draw(DrawKind distribution, Random *random)
{
    if (distribution == DRAW_NONE)
        return 0;
    if (distribution == DRAW_UNIFORM)
        return 2 * random_uniform(random) - 1;
    double normal;
    do
        normal = random_normal(random);
    while (distribution == DRAW_TRUNCATED && fabs(normal) > 2);
    return normal;
}

static double scale_of(const InitializerType *type, const InitializerOptions *options, Shape shape)
{
    if (!type->in && !type->out)
        return options->stddev + (options->maxval - options->minval) / 2;
    /* A kernel is [..., in, out], and each position in front multiplies both fans. */
    double size = (double)shape_size(shape);
    double fan_in = shape.rank > 1 ? size / (double)shape.dims[shape.rank - 1] : size;
    double fan_out = shape.rank > 1 ? size / (double)shape.dims[shape.rank - 2] : size;
    double stddev = 1 / sqrt(type->in * fan_in + type->out * fan_out);
    if (type->distribution == DRAW_NORMAL)
        return stddev;
    return type->distribution == DRAW_UNIFORM ? sqrt(3) * stddev : stddev / TRUNCATED_STDDEV;
}

static void draw_elements(const Weight *weight, const InitializerType *type, Random *random)
{
    const InitializerOptions *options = weight->options.initializer.options;
    double scale = scale_of(type, options, weight->shape);
    double center =
        type->base + options->value + options->mean + (options->minval + options->maxval) / 2;
    for (size_t row = 0; row < weight->layout.rows; row++) {
        for (size_t column = 0; column < weight->layout.columns; column++) {
            float value = (float)(center + scale * draw(type->distribution, random));
            weight->data[layout_at(&weight->layout, row, column)] =
                weight->start ? weight->start(value) : value;
        }
    }
}

bool initializer_check(const Weight *weight, Error *error)
{
    const Component *given = &weight->options.initializer;
    const InitializerType *type = (const InitializerType *)given->type;
    if (type->distribution == DRAW_ORTHOGONAL && weight->shape.rank < 2)
        return fail_at(error, tree_place(given->written, "type"),
                       "Orthogonal makes matrices, but %s has the shape %s; choose another "
                       "initializer",
                       weight->name, format_shape(weight->shape).text);
    return true;
}

/* VarianceScaling has as options what the others have in their types. */
static InitializerType type_of(const Component *initializer)
{
    static const double shares_of_in[] = {[FAN_IN] = 1, [FAN_OUT] = 0, [FAN_AVERAGE] = 0.5};
    static const DrawKind draws[] = {[SCALED_TRUNCATED] = DRAW_TRUNCATED,
                                     [SCALED_NORMAL] = DRAW_NORMAL,
                                     [SCALED_UNIFORM] = DRAW_UNIFORM};
    InitializerType type = *(const InitializerType *)initializer->type;
    if (type.component.options.fields == scaling_fields) {
        const InitializerOptions *options = initializer->options;
        type.distribution = draws[options->distribution];
        type.in = shares_of_in[options->mode] / options->scale;
        type.out = (1 - shares_of_in[options->mode]) / options->scale;
    }
    return type;
}

void weight_initialize(const Weight *weight, uint64_t seed)
{
    InitializerType type = type_of(&weight->options.initializer);
    const InitializerOptions *options = weight->options.initializer.options;
    bool own_seed = options->seed != FIELD_NO_INT;
    Random random = {.key = own_seed ? random_key((uint64_t)options->seed, "initializer")
                                     : random_key(seed, weight->name)};
    if (type.distribution == DRAW_ORTHOGONAL)
        draw_orthogonal(&weight->layout, weight->data, (float)options->gain, &random);
    else
        draw_elements(weight, &type, &random);
    for (size_t j = 0; j < weight->ones.count; j++)
        weight->data[layout_at(&weight->layout, 0, weight->ones.first + j)] = 1;
}
