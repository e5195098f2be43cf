#include "predict/lines/syntax.h"

void line_reader_keep_by_name(LineReader *reader)
{
    for (size_t i = 0; i < reader->keep_count; i++) {
        for (char *rest = pool_text(reader->pool, reader->keep[i]); rest;) {
            const char *name = strsep(&rest, ",");
            POOL_PUSH(reader->pool, reader->kept_names, reader->kept_count,
                      name + strspn(name, " "));
        }
    }
}
