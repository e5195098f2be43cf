#include "predict/lines/reader.h"

#include <ctype.h>

#include "base/text/unicode.h"
#include "features/survey.h"
#include "formats/csv/csv.h"
#include "formats/text/json_line.h"

static bool is_table_option(const char *option)
{
    static const char *const options[] = {"columns", "delimiter", "decimal", "header"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (text_equal(option, options[i]))
            return true;
    return false;
}

/* The first that the source gives besides its path, of a table's options or of the others. */
static const char *find_option(const SourceSpec *stated, bool of_tables)
{
    for (size_t i = 0; i < stated->written->count; i++) {
        const char *option = stated->written->entries[i].key;
        if (source_spec_has(stated, option) && !text_equal(option, "path") &&
            is_table_option(option) == of_tables)
            return option;
    }
    return NULL;
}

const char *line_reader_other_option(const SourceSpec *stated)
{
    return find_option(stated, false);
}

/* A quoted first line may also be the header of a table of one column. */
static bool is_json_string(const SampleForm *form, Bytes line)
{
    bool takes_string = form->takes_image || (form->encoder && form->encoder->is_one_text);
    if (!takes_string)
        return false;
    Error ignored;
    json_t *value = json_line_parse(line, &ignored);
    const char *text = json_string_value(value);
    bool is_sample = text && !(form->names && unicode_compare_caseless(text, *form->names) == 0);
    json_decref(value);
    return is_sample;
}

static bool begins_json(const SampleForm *form, Bytes line)
{
    return bytes_start_with(line, "{") || bytes_start_with(line, "[") ||
           (bytes_start_with(line, "\"") && is_json_string(form, line));
}

/* Shows the first line that is not blank, or as much of it as tells its syntax. */
static bool peek_first_line(Stream *text, Bytes *line, Error *error)
{
    Bytes ahead = {0};
    size_t start = 0, end = 0;
    for (size_t known = 0; known <= CSV_MAX_LINE_BYTES; known = ahead.size) {
        if (!stream_peek(text, known + 1, &ahead, error))
            return false;
        const char *bytes = ahead.data;
        while (start < ahead.size && isspace((unsigned char)bytes[start]))
            start++;
        for (end = size_max(start, end); end < ahead.size; end++)
            if (bytes[end] == '\n' || bytes[end] == '\r')
                break;
        if (end < ahead.size || ahead.size == known)
            break;
    }
    *line = (Bytes){(const char *)ahead.data + start, end - start};
    return true;
}

bool line_reader_recognise(LineReader *reader, Error *error)
{
    if (!reader->stated) {
        reader->syntax = &text_syntax;
        reader->lines.newline = '\n'; /* a text may hold a carriage return */
        return true;
    }
    Bytes line;
    if (!peek_first_line(reader->lines.text, &line, error))
        return false;
    reader->is_empty = !line.size;
    bool is_json = !find_option(reader->stated, true) && begins_json(&reader->form, line);
    reader->syntax = is_json ? &json_syntax : &table_syntax;
    return true;
}

bool line_reader_needs_all(const LineReader *reader)
{
    const SampleForm *form = &reader->form;
    bool has_windows = form->encoder && form->encoder->rows > 1;
    return reader->syntax == &table_syntax && (!form->cell_count || has_windows);
}

static const PortDecoding *entry_of(const LineReader *reader, size_t input)
{
    const Network *network = reader->form.network;
    return decoding_find(network->decoding, &network->objective.ports[input]);
}

static size_t count_surveys(const LineReader *reader)
{
    return reader->form.encoder ? reader->form.network->model.input_count : 0;
}

bool line_reader_begin(LineReader *reader, Error *error)
{
    reader->surveys = pool_alloc(reader->pool, count_surveys(reader), sizeof(FeatureSurvey *));
    for (size_t i = 0; i < count_surveys(reader); i++) {
        const FeatureSet *features = entry_of(reader, i)->features;
        if (features)
            reader->surveys[i] = survey_new(reader->pool, features, SURVEY_USUAL_ROWS,
                                            reader->origin, reader->notices);
    }
    return reader->syntax->begin(reader, error);
}

static void survey(const LineReader *reader, const LineSample *sample, MemoryPool *pool)
{
    for (size_t i = 0; i < count_surveys(reader); i++) {
        if (!reader->surveys[i] || survey_is_finished(reader->surveys[i]))
            continue;
        const SourceSpec *options = &entry_of(reader, i)->options;
        const size_t *columns = row_encoder_columns_of(reader->form.encoder, i);
        const Bytes *cells = cells_gather(pool, sample->cells, columns, options->features.count);
        FeatureReader features = {.source = options, .decimal = sample->decimal};
        survey_add(reader->surveys[i], &features, cells, pool);
    }
}

LineOutcome line_reader_next(LineReader *reader, MemoryPool *pool, LineSample *sample, Bytes *kept,
                             Error *error)
{
    for (size_t i = 0; i < reader->kept_count; i++)
        kept[i] = (Bytes){0};
    Bytes line;
    LineOutcome outcome;
    do
        outcome = line_read(&reader->lines, reader->table, &line, error);
    while (outcome == LINE_READ && reader->syntax->is_no_sample(reader, line));
    for (size_t i = 0; outcome == LINE_END && i < count_surveys(reader); i++)
        if (reader->surveys[i])
            survey_finish(reader->surveys[i]);
    if (outcome != LINE_READ)
        return outcome;
    if (!reader->syntax->read(reader, line, pool, sample, kept, error))
        return LINE_BAD;
    survey(reader, sample, pool);
    return LINE_READ;
}
