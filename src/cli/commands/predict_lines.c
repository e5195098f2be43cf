#include "cli/commands/predict_lines.h"

#include "data/sources/arguments.h"
#include "data/sources/registry.h"
#include "formats/magic.h"

static bool is_named_as_json_lines(const char *path)
{
    static const char *const endings[] = {".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

static const char *input_path(const PredictJob *job)
{
    return job->stated_input ? job->stated_input->path : PATH_STANDARD_INPUT;
}

bool predict_lines_read_usage(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    job->reads_texts = given->text.count == 1 && text_equal(given->text.items[0], "-");
    if (given->x.count != 1)
        return true;
    List sources;
    if (!source_specs_from_arguments(job->call->pool, "--x", given->x.items, 1, &sources, error))
        return false;
    const SourceSpec *source = sources.items;
    bool is_dash = text_equal(tree_get(source->written, "path")->text, "-");
    if ((is_dash || is_named_as_json_lines(source->path)) && !sources.keys)
        job->stated_input = source;
    return true;
}

/* What the command line asks for that needs all of the input, or null. */
static const char *obstacle_in_options(const PredictJob *job)
{
    if (job->given->loss)
        return "--loss";
    if (job->given->cache)
        return "--cache";
    if (!job->sink.format->has_lines)
        return "an output that is neither CSV nor JSON Lines";
    const char *option = job->stated_input ? line_reader_other_option(job->stated_input) : NULL;
    return option ? pool_printf(job->call->pool, "the option %s", option) : NULL;
}

/* Binary data has no lines, which needs no telling. */
static bool leave_to_files(PredictJob *job, const char *obstacle, Error *error)
{
    const LineReader *reader = job->lines->reader;
    if (obstacle && reader->syntax != &table_syntax)
        return fail(error, STATUS_USAGE, "%s answered line by line, which does not go with %s",
                    job->reads_texts ? "--text - is" : "JSON Lines are", obstacle);
    if (obstacle)
        notice_note(&job->call->notices, "reading all of %s before the first answer, because of %s",
                    reader->origin, obstacle);
    bool ok = stream_give_back(reader->lines.text, error);
    predict_lines_close(job);
    return ok;
}

static void start(PredictJob *job)
{
    MemoryPool *pool = job->call->pool;
    LineReader *reader = POOL_NEW(pool, LineReader);
    *reader = (LineReader){
        .pool = pool,
        .notices = &job->call->notices,
        .origin = path_is_descriptor(input_path(job)) ? "standard input" : input_path(job),
        .form = sample_form(pool, job->ensemble.members[0].network),
        .stated = job->stated_input,
        .keep = job->given->keep.items,
        .keep_count = job->given->keep.count,
    };
    job->lines = POOL_NEW(pool, LineAnswers);
    *job->lines = (LineAnswers){
        .pool = pool,
        .ensemble = &job->ensemble,
        .reader = reader,
        .sink = &job->sink,
        .non_finite = &job->non_finite,
    };
}

/* Leaves reader->syntax null if the input is binary. */
static bool open_input(const PredictJob *job, Error *error)
{
    LineReader *reader = job->lines->reader;
    Stream **input = &reader->lines.text;
    *input = stream_open_live(input_path(job), line_answers_flush, job->lines, error);
    Bytes head;
    if (!*input || !stream_peek_head(*input, MAGIC_ZLIB_HEAD_SIZE, &head, error))
        return false;
    if (!job->reads_texts && source_is_binary(head))
        return true;
    *input = stream_as_text(*input, error);
    return *input && line_reader_recognise(reader, error);
}

bool predict_lines_open(PredictJob *job, Error *error)
{
    if (!job->stated_input && !job->reads_texts)
        return true;
    start(job);
    if (!open_input(job, error))
        return false;
    const LineReader *reader = job->lines->reader;
    if (!reader->syntax)
        return leave_to_files(job, NULL, error);
    const char *obstacle = obstacle_in_options(job);
    if (!obstacle && line_reader_needs_all(reader))
        obstacle = "a model whose samples are not single rows";
    if (obstacle)
        return leave_to_files(job, obstacle, error);
    /* JSON Lines have no heading, so no input gets no output. */
    if ((reader->syntax == &json_syntax || reader->is_empty) && !job->given->output)
        job->sink.format = &sink_json_lines;
    return line_answers_begin(job->lines, error);
}

bool predict_lines_report(const PredictJob *job, Error *error)
{
    const LineAnswers *lines = job->lines;
    if (!lines)
        return true;
    json_object_set_new(job->call->result, "bad_lines", json_integer((json_int_t)lines->bad_count));
    if (!lines->count)
        notice_warn(&job->call->notices, "%s had no samples", lines->reader->origin);
    if (!lines->bad_count)
        return true;
    return fail(error, STATUS_DATA, "%zu of the %zu answers %s; the first is for %s",
                lines->bad_count, lines->count,
                lines->bad_count == 1 ? "is an error" : "are errors", lines->first_bad.message);
}

void predict_lines_close(PredictJob *job)
{
    if (!job->lines)
        return;
    line_answers_close(job->lines);
    job->lines = NULL;
}
