/* Lines of CSV or JSON, through to their answers. */
#include "fuzz.h"
#include "predict/lines/answer.h"
#include "train/trainer.h"

#define TABLE_PATH "trained.csv"
#define TENSORS_PATH "trained.idx"
#define LINES_PATH "lines"
#define ANSWERS_PATH "answers.jsonl"
#define WORDS "{type: TextVectorization, output_mode: count}"

static const char table[] = "id,a,b,day,note\n"
                            "1,0.5,True,2024-01-02,one two\n"
                            "2,,False,2024-03-04,two\n"
                            "3,2.5,True,2024-05-06,three\n";

/* An IDX file of three samples of 2 by 2 bytes. */
static const char tensors[] = "\0\0\x08\x03\0\0\0\x03\0\0\0\x02\0\0\0\x02"
                              "abcdefghijkl";

static const struct {
    const char *x, *y, *model;
} models[] = {
    {TABLE_PATH ", features: {a: Number, b: Category, day: Date, note: " WORDS "}", "", ""},
    {TABLE_PATH ", features: {note: " WORDS "}", "", ""},
    {TABLE_PATH ", features: {a: Number, b: Category}, window: {length: 2}",
     "window: {offset: 2, length: 1},", ""},
    {TABLE_PATH ", columns: [id, b, id, b], transpose: true", "", "input_shape: [2, 2],"},
    {TENSORS_PATH ", transpose: true", "", "input_shape: [2, 2],"},
};

/* Each is made once, since that takes far longer than to answer some lines. */
static Network *network_of(size_t model)
{
    static Trainer trainers[COUNT_OF(models)];
    Trainer *trainer = &trainers[model];
    MemoryPool *pool = &trainer->network.pool;
    if (trainer->train)
        return &trainer->network;
    if (!path_exists(TABLE_PATH)) {
        fuzz_write(TABLE_PATH, bytes_of_text(table));
        fuzz_write(TENSORS_PATH, (Bytes){tensors, sizeof tensors - 1});
    }
    const char *yaml =
        pool_printf(pool,
                    "data: {train: {x: {path: %s}, y: {%s path: " TABLE_PATH ", columns: id}}}\n"
                    "model: {%s layers: [Flatten, {type: Dense, units: 1}]}\n"
                    "loss: mse\n",
                    models[model].x, models[model].y, models[model].model);
    Error error;
    const Tree *tree = tree_parse(pool, bytes_of_text(yaml), "spec.yaml", &error);
    fuzz_expect(tree && spec_read(pool, tree, "spec.yaml", NO_OVERRIDES, &trainer->spec, &error) &&
                    trainer_prepare(trainer, (InitialWeights){0}, 1, &error),
                error.message);
    return &trainer->network;
}

static void expect_an_object_a_line(MemoryPool *pool, const LineAnswers *answers)
{
    Bytes written;
    Error error;
    fuzz_expect(file_read(pool, ANSWERS_PATH, SIZE_MAX / 2, STATUS_DATA, &written, &error),
                error.message);
    size_t count = 0, bad_count = 0;
    for (char *rest = pool_text(pool, written.data); rest && *rest; count++) {
        json_t *answer = json_loads(strsep(&rest, "\n"), JSON_REJECT_DUPLICATES, NULL);
        fuzz_expect(json_is_object(answer), "an answer is a JSON object on one line");
        bad_count += json_object_get(answer, "error") != NULL;
        json_decref(answer);
    }
    fuzz_expect(count == answers->count && bad_count == answers->bad_count,
                "each sample has an answer, and each bad line an error");
}

static bool answer(LineAnswers *answers, Error *error)
{
    LineReader *reader = answers->reader;
    Sink *sink = answers->sink;
    Stream *input = stream_open_live(LINES_PATH, line_answers_flush, answers, error);
    reader->lines.text = input ? stream_as_text(input, error) : NULL;
    if (!reader->lines.text || !line_reader_recognise(reader, error))
        return false;
    if (line_reader_needs_all(reader))
        return fail(error, STATUS_USAGE, "it would be read as a file");
    if (!line_answers_begin(answers, error))
        return false;
    fuzz_expect(atomic_file_open(&sink->file, ANSWERS_PATH, ATOMIC_NO_SYNC, error), error->message);
    if (!sink_begin(sink, error) || !line_answers_run(answers, error) || !sink_end(sink, error))
        return false;
    expect_an_object_a_line(answers->pool, answers);
    if (answers->bad_count)
        *error = answers->first_bad;
    return !answers->bad_count;
}

/* An input is a character and then the lines. From `a` on it chooses the model, and a capital
 * also keeps the column `id`. */
bool fuzz_lines(MemoryPool *pool, Bytes input, Error *error)
{
    static const char *const keep[] = {"id"};
    if (!input.size)
        return fail(error, STATUS_DATA, "there is no choice of model");
    char choice = *(const char *)input.data;
    size_t number = (uint8_t)((choice | ('a' - 'A')) - 'a');
    fuzz_write(LINES_PATH, bytes_after(input, 1));
    Network *network = network_of(number % COUNT_OF(models));
    MemoryBudget budget = network->budget;

    Prediction member = {
        .network = network, .layers = {network->model.outputs, 1}, .most_samples = 3};
    OutputMeaning meaning = {0};
    SourceSpec stated = source_spec_of_path(pool, "-", (Place){.file = "--x"});
    LineReader reader = {.pool = pool,
                         .origin = LINES_PATH,
                         .form = sample_form(pool, network),
                         .stated = &stated,
                         .keep = keep,
                         .keep_count = choice < 'a'};
    Sink sink = {.pool = pool,
                 .format = &sink_json_lines,
                 .layers = member.layers,
                 .outputs = &meaning,
                 .threshold = NAN};
    LineAnswers answers = {
        .pool = pool,
        .ensemble = &(Ensemble){.members = &member, .count = 1, .outputs = &meaning},
        .reader = &reader,
        .sink = &sink,
        .non_finite = &(NonFiniteSamples){0},
    };
    bool ok = answer(&answers, error);
    line_answers_close(&answers);
    sink_close(&sink);
    network->budget = budget;
    return ok;
}
