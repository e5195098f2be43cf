/* The ways to write samples on lines. Each is a file in this folder. */
#pragma once

#include "formats/text/lines.h"
#include "predict/lines/form.h"

typedef struct LineSyntax LineSyntax;

/* The caller of line_reader_begin sets the first group of members, and zeroes the rest. */
typedef struct LineReader {
    MemoryPool *pool;
    Notices *notices;
    const char *origin; /* of the lines, for messages */
    SampleForm form;
    const SourceSpec *stated; /* the options of --x; null for plain texts */
    LineStream lines;
    const char *const *keep; /* the values of --keep */
    size_t keep_count;

    const LineSyntax *syntax;
    bool is_empty; /* the input ended before a line could show its syntax */
    void *state;
    const CsvLayout *table;         /* null unless the lines are a table's */
    struct FeatureSurvey **surveys; /* of each input; null for one without features */
    const char **kept_names;
    size_t kept_count;
    bool keeps_json; /* kept cells are to be JSON values; only for json_syntax */
} LineReader;

struct LineSyntax {
    /* Names the kept cells, and passes over a header. A failure is final. */
    bool (*begin)(LineReader *reader, Error *error);

    /* Whether the line gets no answer. */
    bool (*is_no_sample)(const LineReader *reader, Bytes line);

    /* Sets as many of the `kept` cells as it can, also if it fails. All that it gives is in `pool`
     * or in `line`. */
    bool (*read)(LineReader *reader, Bytes line, MemoryPool *pool, LineSample *sample, Bytes *kept,
                 Error *error);
};

/* For a syntax without a header: the kept cells are the words of --keep. */
void line_reader_keep_by_name(LineReader *reader);

extern const LineSyntax table_syntax, json_syntax, text_syntax;
