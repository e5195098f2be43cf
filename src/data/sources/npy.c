/* An npy file, or one array of an npz file, as a source. */
#include "formats/array/npy.h"

#include "base/text/hint.h"
#include "data/sources/array.h"

static bool read_header(const DataSource *source, Stream *stream, ArrayHeader *header, Error *error)
{
    Bytes head;
    if (!stream_peek(stream, NPY_MAX_HEADER, &head, error))
        return false;
    if (npy_parse_header(head, header, error))
        return true;
    error_prepend(error, "%s: ", source->path);
    return false;
}

static bool open_array(DataSource *source, const ArchiveMember *member, Error *error)
{
    Stream *stream = stream_open(source->files[0], member, error);
    if (!stream)
        return false;
    ArrayHeader header;
    bool ok = read_header(source, stream, &header, error);
    stream_close(stream);
    return ok && array_open(source, member, &header, error);
}

static bool npy_open(DataSource *source, Error *error)
{
    return open_array(source, NULL, error);
}

/* x_train as in Keras's mnist.npz, train_images as in MedMNIST, or else the stem alone. */
static const ArchiveMember *find_for_split(const DataSource *source, const Archive *archive,
                                           const char *stem)
{
    static const char *const splits[][4] = {[SPLIT_TRAIN] = {"train"},
                                            [SPLIT_VALIDATION] = {"val", "valid", "validation"},
                                            [SPLIT_TEST] = {"test"}};
    for (const char *const *split = splits[source->split]; *split; split++) {
        const ArchiveMember *found =
            npz_find(archive, pool_printf(source->pool, "%s_%s", stem, *split));
        if (!found)
            found = npz_find(archive, pool_printf(source->pool, "%s_%s", *split, stem));
        if (found)
            return found;
    }
    return npz_find(archive, stem);
}

static const ArchiveMember *guess_array(const DataSource *source, const Archive *archive)
{
    static const char *const inputs[] = {"x", "X", "images", "features", NULL};
    static const char *const targets[] = {"y", "Y", "labels", "targets", NULL};
    const PortFeed *feed = source->feeds[0];
    const char *const *usual = feed->port.is_target ? targets : inputs;
    const ArchiveMember *found = find_for_split(source, archive, feed->port.name);
    for (size_t i = 0; !found && feed->is_alone && usual[i]; i++)
        found = find_for_split(source, archive, usual[i]);
    if (!found && archive->count == 1 && !feed->is_implied)
        return &archive->members[0];
    return found;
}

static bool no_such_array(const DataSource *source, const Archive *archive, const char *key,
                          Error *error)
{
    Hint hint = {.given = key ? key : ""};
    for (size_t i = 0; i < archive->count; i++) {
        const char *name = npz_key(source->pool, &archive->members[i]);
        if (name)
            hint_offer(&hint, name);
    }
    if (!hint.all.length)
        return fail(
            error, STATUS_DATA, "%s is a zip archive with no NumPy arrays; %s", source->path,
            npz_find(archive, "xl/workbook.xml") ? "save the Excel workbook as CSV" : "unpack it");
    if (key)
        error_set(error, STATUS_DATA, "%s has no array '%s'", source->path, key);
    else
        error_set(error, STATUS_DATA, "%s: say which array is for %s, with {path: ..., key: NAME}",
                  source->path, feed_port_name(source->feeds[0]).text);
    hint_explain_fully(&hint, error);
    return false;
}

static bool npz_open(DataSource *source, Error *error)
{
    PortFeed *feed = source->feeds[0];
    Archive archive;
    if (!archive_list(source->pool, source->files[0], &archive, error))
        return false;
    if (source_spec_inherits(&feed->options, "key") && !npz_find(&archive, feed->options.key))
        source_spec_set(source->pool, &feed->options, "key", NULL);
    const char *key = feed->options.key;
    const ArchiveMember *member = key ? npz_find(&archive, key) : guess_array(source, &archive);
    const char *name = member ? npz_key(source->pool, member) : NULL;
    if (!name)
        return no_such_array(source, &archive, key, error);
    source->path = pool_printf(source->pool, "%s[%s]", source->path, name);
    return open_array(source, member, error);
}

const SourceFormat npy_format = {
    .name = "npy",
    .options = "columns",
    .recognise = npy_recognise,
    .open = npy_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};

const SourceFormat npz_format = {
    .name = "npz",
    .options = "columns key",
    .has_targets = true,
    .recognise = archive_recognise,
    .open = npz_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};
