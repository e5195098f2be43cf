#include "predict/sampler.h"

#include <ctype.h>

#include "base/random.h"
#include "ops/loss/score.h"

typedef struct Sampler {
    Network *network;
    const Vocabulary *vocabulary;
    Program *program;
    size_t context; /* the tokens that the model reads */
    size_t least;   /* those that its first output follows: 1, or all if it has only one */
    float *tokens;  /* the latest, up to `context` of them */
    size_t count;
    float *input;
    double *weights; /* by index */
    Random random;
} Sampler;

/* Whether each step of the output is the token after one of the input's, up to its last. */
static bool gives_next_tokens(const WindowSpec *input, const WindowSpec *target)
{
    bool is_dense =
        input->sampling_rate == 1 && (target->sampling_rate == 1 || target->length == 1);
    return is_dense && target->offset > input->offset &&
           window_last_row(target) == window_last_row(input) + 1;
}

static bool sampler_open(Sampler *sampler, Network *network, Error *error)
{
    const Model *model = &network->model;
    const Port *ports = network->objective.ports;
    const PortDecoding *input = decoding_find(network->decoding, &ports[0]);
    const PortDecoding *target = decoding_find(network->decoding, &ports[model->input_count]);
    const Vocabulary *vocabulary = decoding_vocabulary(network->decoding, target);
    if (!vocabulary || !input || model->input_count > 1 ||
        !gives_next_tokens(&input->options.window, &target->options.window))
        return fail(error, STATUS_USAGE,
                    "--prompt needs a model that was trained on the next tokens of one long text, "
                    "as in cnet-sequences(7); for this one, give --x FILE");
    size_t context = shape_size(ports[0].shape), classes = ports[1].classes;
    size_t steps = shape_size(model->outputs[0]->shape) / classes;
    if (steps > context || vocabulary->size > size_min(ports[0].classes, classes) ||
        vocabulary->size == text_first_index(vocabulary->options))
        return fail(error, STATUS_DATA,
                    "the checkpoint's vocabulary and windows do not fit its model");
    ProgramRequest request = {
        .mode = MODE_PREDICT, .batch_size = 1, .fetches = {.items = model->outputs, .count = 1}};
    MemoryPool *pool = &network->pool;
    *sampler = (Sampler){
        .network = network,
        .vocabulary = vocabulary,
        .program = network_program(network, request, error),
        .context = context,
        .least = context - steps + 1,
        .tokens = pool_alloc(pool, context, sizeof(float)),
        .input = pool_alloc(pool, context, sizeof(float)),
        .weights = pool_alloc(pool, vocabulary->size, sizeof(double)),
    };
    return sampler->program != NULL;
}

static void push_token(Sampler *sampler, size_t index)
{
    if (sampler->count == sampler->context) {
        sampler->count--;
        memmove(sampler->tokens, sampler->tokens + 1, sampler->count * sizeof(float));
    }
    sampler->tokens[sampler->count++] = (float)index;
}

static void push_prompt(Sampler *sampler, const SamplerRequest *request)
{
    const Vocabulary *vocabulary = sampler->vocabulary;
    TokenStream stream =
        token_stream(&vocabulary->options->tokenizer, bytes_of_text(request->prompt));
    Token token, first_unknown = {0};
    size_t unknown = 0;
    while (token_next(&stream, &token)) {
        size_t index = vocabulary_index(vocabulary, token);
        push_token(sampler, index);
        if (index < text_first_index(vocabulary->options) && unknown++ == 0)
            first_unknown = token;
    }
    if (unknown)
        notice_warn(request->notices,
                    "the vocabulary lacks %zu of the prompt's tokens, such as '%.*s', which the "
                    "model reads as " VOCABULARY_OTHER,
                    unknown, (int)(first_unknown.end - first_unknown.start),
                    (const char *)first_unknown.start);
}

/* The model's output for the token after the latest. Fewer tokens than the context start at its
 * first step, as in training, and the padding after them is in their future. If no output comes so
 * early, padding goes before them. */
static const float *predict_next(Sampler *sampler)
{
    size_t end = size_max(sampler->count, sampler->least);
    memset(sampler->input, 0, sampler->context * sizeof(float));
    memcpy(sampler->input + end - sampler->count, sampler->tokens, sampler->count * sizeof(float));
    Column column = {.data = sampler->input, .dtype = DTYPE_F32, .size = sampler->context};
    Batch batch = {.rows = 1, .columns = &column, .index = &(uint32_t){0}};
    plan_run(sampler->program->plan, &(Step){.batch = batch, .total_rows = 1});
    size_t classes = sampler->network->objective.ports[1].classes;
    return value_sample(sampler->program->fetched[0], 0) + (end - sampler->least) * classes;
}

/* From the real tokens alone, so never padding, [UNK] or a unit past the vocabulary. */
static size_t draw_token(Sampler *sampler, const float *output, double temperature)
{
    size_t first = text_first_index(sampler->vocabulary->options), end = sampler->vocabulary->size;
    size_t best = first + row_argmax(output + first, end - first);
    if (temperature == 0)
        return best;
    bool are_logits = sampler->network->objective.scores[0].form == FORM_LOGITS;
    double total = 0;
    for (size_t i = first; i < end; i++) {
        double gap =
            are_logits ? (double)output[i] - output[best] : log((double)output[i] / output[best]);
        sampler->weights[i] = exp(gap / temperature);
        total += sampler->weights[i];
    }
    double rest = random_uniform(&sampler->random) * total;
    for (size_t i = first; i < end; i++) {
        rest -= sampler->weights[i];
        if (rest < 0)
            return i;
    }
    return best;
}

static bool ends_within_word(const char *text)
{
    return *text && !isspace((unsigned char)text[strlen(text) - 1]);
}

bool sampler_continue(Network *network, const SamplerRequest *request, Text *continuation,
                      Error *error)
{
    Sampler sampler;
    if (!sampler_open(&sampler, network, error))
        return false;
    sampler.random.key = random_key(request->seed, "sample");
    push_prompt(&sampler, request);
    const Vocabulary *vocabulary = sampler.vocabulary;
    bool has_words = vocabulary->options->split == TEXT_SPLIT_WHITESPACE;
    for (size_t i = 0; i < request->length; i++) {
        const float *output = predict_next(&sampler);
        if (!row_is_finite(output, vocabulary->size))
            return fail(error, STATUS_DATA, "the model's outputs are not finite; train it again");
        size_t index = draw_token(&sampler, output, request->temperature);
        if (has_words && (i > 0 || ends_within_word(request->prompt)))
            text_add(continuation, " ");
        text_add(continuation, vocabulary_token(vocabulary, index));
        push_token(&sampler, index);
    }
    return true;
}
