/* An IDX file as a source. */
#include "formats/array/idx.h"

#include "data/sources/array.h"

static bool idx_open(DataSource *source, Error *error)
{
    ArrayHeader header;
    if (!idx_read_header(source->files[0], &header, error))
        return false;
    if (array_open(source, NULL, &header, error))
        return true;
    idx_explain_mismatch(source->files[0], &header, error);
    return false;
}

const SourceFormat idx_format = {
    .name = "IDX",
    .options = "columns",
    .recognise = idx_recognise,
    .open = idx_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};
