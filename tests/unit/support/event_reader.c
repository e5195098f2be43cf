#include "event_reader.h"

#include <string.h>

#include "formats/crc32c.h"

static void *from_pool(void *pool, size_t size)
{
    return pool_alloc(pool, size, 1);
}

static void leave_to_pool(void *pool, void *memory)
{
    (void)pool, (void)memory;
}

static const uint8_t *skip_checked(const uint8_t *bytes, size_t size)
{
    uint32_t checksum = crc32c_masked(bytes, size);
    assert_memory_equal(bytes + size, &checksum, sizeof checksum);
    return bytes + size + sizeof checksum;
}

ProtobufCAllocator event_allocator(Sandbox *box)
{
    return (ProtobufCAllocator){
        .alloc = from_pool, .free = leave_to_pool, .allocator_data = &box->pool};
}

const Board__Event *event_read(Sandbox *box, size_t index)
{
    char **names;
    size_t count;
    assert_true(folder_list(&box->pool, "train", STATUS_DATA, &names, &count, &box->error));
    Bytes file = sandbox_read(box, path_join(&box->pool, "train", names[count - 1]));
    ProtobufCAllocator allocator = event_allocator(box);
    for (const uint8_t *at = file.data;;) {
        assert_true(at < (const uint8_t *)file.data + file.size);
        uint64_t size;
        memcpy(&size, at, sizeof size);
        const uint8_t *payload = skip_checked(at, sizeof size);
        at = skip_checked(payload, size);
        if (index-- == 0)
            return board__event__unpack(&allocator, size, payload);
    }
}
