#include "runs/history_file.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text/float_text.h"

static void add_header(const History *history, Text *text)
{
    text_add(text, "epoch");
    for (size_t i = 0; i < history->count; i++) {
        text_add(text, ",");
        text_add_csv(text, history->series[i].name);
    }
    text_add(text, "\n");
}

static void add_row(const History *history, size_t epoch, Text *text)
{
    text_printf(text, "%zu", epoch);
    for (size_t i = 0; i < history->count; i++) {
        double value = history->series[i].values[epoch];
        text_printf(text, ",%s", isnan(value) ? "nan" : format_number(value).text);
    }
    text_add(text, "\n");
}

bool history_file_save(HistoryFile *file, const History *history, const char *path, Writer *writer,
                       Error *error)
{
    Text text = {0};
    bool appends = file->epochs > 0 && file->columns == history->count;
    if (!appends) {
        *file = (HistoryFile){.columns = history->count};
        add_header(history, &text);
    }
    const double *seconds = history_find(history, "seconds");
    for (; file->epochs < history->epochs; file->epochs++) {
        size_t start = text.length;
        add_row(history, file->epochs, &text);
        file->checksum = hash_bytes(text.bytes + start, text.length - start, file->checksum);
        file->seconds += seconds ? seconds[file->epochs] : 0;
    }
    Bytes content = {text_get(&text), text.length};
    bool ok = appends ? writer_submit_append(writer, path, content, error)
                      : writer_submit_copy(writer, path, content, error);
    text_free(&text);
    return ok;
}

json_t *history_file_mark(const HistoryFile *file, const History *history)
{
    json_t *names = json_array();
    for (size_t i = 0; i < history->count; i++)
        json_array_append_new(names, json_text(history->series[i].name));
    return json_pack("{so sI ss}", "names", names, "epochs", (json_int_t)file->epochs, "checksum",
                     hash_digits(file->checksum).text);
}

/* Adds an epoch, and returns the start of the next row; null if this one is not whole. */
static const char *read_row(History *history, const json_t *names, const char *row)
{
    history_add_epoch(history);
    const char *at = row + strspn(row, "0123456789");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || *at != ',')
            return NULL;
        char *end;
        history_set(history, name, strtod(at + 1, &end));
        at = end;
    }
    return *at == '\n' ? at + 1 : NULL;
}

/* A name may hold a line break, but then it is in quotes. */
static const char *skip_header(const char *at)
{
    for (bool quoted = false; *at; at++) {
        if (*at == '\n' && !quoted)
            return at + 1;
        quoted ^= *at == '"';
    }
    return at;
}

static bool read_rows(History *history, const json_t *mark, const char *text)
{
    const char *row = skip_header(text);
    uint64_t checksum = 0;
    for (json_int_t left = json_integer_value(json_object_get(mark, "epochs")); left > 0; left--) {
        const char *next = read_row(history, json_object_get(mark, "names"), row);
        if (!next)
            return false;
        checksum = hash_bytes(row, (size_t)(next - row), checksum);
        row = next;
    }
    return text_equal(hash_digits(checksum).text, json_text_at(mark, "checksum", ""));
}

bool history_file_load(History *history, const json_t *mark, const char *path, Error *error)
{
    MemoryPool pool = {0};
    Bytes content;
    bool ok = file_read_own(&pool, path, PTRDIFF_MAX, STATUS_DATA, &content, error);
    if (ok && !read_rows(history, mark, content.data))
        ok = fail(error, STATUS_DATA, "%s: is not as the run wrote it", path);
    if (!ok && error->status == STATUS_DATA)
        error_append(error, "; a long run that was cut short needs its history to go on, so put it "
                            "back, or start a new run from this one with --init-weights");
    pool_free(&pool);
    return ok;
}
