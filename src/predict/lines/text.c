/* Each line is one text, as it stands. A blank one is an empty text. */
#include "predict/lines/syntax.h"

static bool begin(LineReader *reader, Error *error)
{
    const RowEncoder *encoder = reader->form.encoder;
    if (encoder && encoder->is_one_text)
        return true;
    return fail(error, STATUS_USAGE,
                "--text: this model takes something other than one text; give --x - instead");
}

static bool is_no_sample(const LineReader *reader, Bytes line)
{
    (void)reader, (void)line;
    return false;
}

static bool read_text(LineReader *reader, Bytes line, MemoryPool *pool, LineSample *sample,
                      Bytes *kept, Error *error)
{
    (void)kept;
    const Bytes *cell = pool_copy(pool, &line, sizeof line);
    return form_read_cells(pool, &reader->form, cell, (DecimalMark){0}, sample, error);
}

const LineSyntax text_syntax = {.begin = begin, .is_no_sample = is_no_sample, .read = read_text};
