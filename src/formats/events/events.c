/* The file: TFRecord framing around one protobuf message an event. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/text/unicode.h"
#include "formats/crc32c.h"
#include "formats/events/record.h"

#define FILE_PREFIX "events.out.tfevents."

enum { BUFFER_BYTES = 64 << 10 };

struct Events {
    MemoryPool pool;
    const char *path;
    int descriptor;
    Text buffer;
    Error failure;
};

/* TensorBoard reads a folder's files in the order of their names, and never turns back. So the new
 * name follows the last one even within a second, or after the clock was set back. */
static const char *next_file_name(MemoryPool *pool, const char *folder, Error *error)
{
    char **names;
    size_t count;
    if (!folder_list(pool, folder, STATUS_RESOURCE, &names, &count, error))
        return NULL;
    while (count && !strstr(names[count - 1], "tfevents"))
        count--;
    const char *last = count ? names[count - 1] : "";
    unsigned long long seconds = (unsigned long long)clock_wall();
    if (text_starts_with(last, FILE_PREFIX)) {
        unsigned long long taken = strtoull(last + strlen(FILE_PREFIX), NULL, 10);
        seconds = taken < seconds ? seconds : taken + 1;
    }
    const char *name = pool_printf(pool, FILE_PREFIX "%010llu.cnet.v2", seconds);
    return strcmp(name, last) > 0 ? name : pool_printf(pool, "%s.next", last);
}

static bool create_file(Events *events, const char *folder, Error *error)
{
    if (!folder_make(folder, error))
        return false;
    const char *name = next_file_name(&events->pool, folder, error);
    if (!name)
        return false;
    events->path = path_join(&events->pool, folder, name);
    events->descriptor = open(events->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (events->descriptor < 0)
        return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", events->path, strerror(errno));
    return true;
}

static void release(Events *events)
{
    text_free(&events->buffer);
    pool_free(&events->pool);
    free(events);
}

Events *events_open(const char *folder, int64_t first_step, Error *error)
{
    Events *events = memory_new(1, sizeof *events);
    if (!create_file(events, folder, error)) {
        release(events);
        return NULL;
    }
    Board__Event version = BOARD__EVENT__INIT, start = BOARD__EVENT__INIT;
    version.file_version = "brain.Event:2";
    events_add(events, 0, &version);
    /* Also in a folder's first file: the Python loader ignores the first START that it sees. */
    Board__SessionLog log = BOARD__SESSION_LOG__INIT;
    log.status = BOARD__SESSION_LOG__STATUS__START;
    start.session_log = &log;
    events_add(events, first_step, &start);
    if (events_flush(events, error))
        return events;
    events_close(events, error);
    return NULL;
}

/* Nothing follows a failure: readers forgive a torn record only at the end of a file. */
static void drain(Events *events)
{
    Bytes content = {events->buffer.bytes, events->buffer.length};
    if (events->failure.status == STATUS_OK)
        file_put(events->descriptor, events->path, content, &events->failure);
    events->buffer.length = 0;
}

bool events_flush(Events *events, Error *error)
{
    drain(events);
    if (events->failure.status == STATUS_OK)
        return true;
    *error = events->failure;
    return false;
}

bool events_close(Events *events, Error *error)
{
    if (!events)
        return true;
    bool ok = events_flush(events, error);
    if (close(events->descriptor) != 0 && ok)
        ok = fail(error, STATUS_RESOURCE, "%s: cannot write: %s", events->path, strerror(errno));
    release(events);
    return ok;
}

static void add_checked(Text *buffer, const void *bytes, size_t size)
{
    uint32_t checksum = crc32c_masked(bytes, size);
    text_write(buffer, bytes, size);
    text_write(buffer, &checksum, sizeof checksum);
}

void events_add(Events *events, int64_t step, Board__Event *event)
{
    event->wall_time = clock_wall();
    event->step = step;
    uint64_t size = board__event__get_packed_size(event);
    uint8_t *payload = memory_new(size, 1);
    board__event__pack(event, payload);
    add_checked(&events->buffer, &size, sizeof size);
    add_checked(&events->buffer, payload, size);
    free(payload);
    if (events->buffer.length >= BUFFER_BYTES)
        drain(events);
}

void events_add_value(Events *events, const char *tag, int64_t step, Board__Value *value)
{
    MemoryPool pool = {0};
    Board__Summary summary = BOARD__SUMMARY__INIT;
    Board__Event event = BOARD__EVENT__INIT;
    value->tag = unicode_make_valid(&pool, tag);
    summary.value = value;
    event.summary = &summary;
    events_add(events, step, &event);
    pool_free(&pool);
}

Board__Shape *events_shape(MemoryPool *pool, const int64_t *dims, size_t rank)
{
    Board__Shape *shape = MESSAGE_NEW(pool, Board__Shape, BOARD__SHAPE__INIT);
    for (size_t i = 0; i < rank; i++) {
        Board__Dim *dim = MESSAGE_NEW(pool, Board__Dim, BOARD__DIM__INIT);
        dim->size = dims[i];
        POOL_PUSH(pool, shape->dims, shape->n_dims, dim);
    }
    return shape;
}

void events_scalar(Events *events, const char *tag, int64_t step, double value)
{
    Board__Value scalar = BOARD__VALUE__INIT;
    scalar.has_simple_value = true;
    scalar.simple_value = (float)value;
    events_add_value(events, tag, step, &scalar);
}
