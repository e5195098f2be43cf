#include "cli/kept_column.h"

static json_int_t count_at(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}

bool kept_column_is_needed(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_int_t kept = count_at(row, "kept_epoch");
        if (kept && kept < count_at(row, "epochs"))
            return true;
    }
    return false;
}

ShortText kept_column_cell(const json_t *row)
{
    long long kept = count_at(row, "kept_epoch");
    return kept ? short_printf("%lld", kept) : (ShortText){"-"};
}
