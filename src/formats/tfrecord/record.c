#include "formats/tfrecord/record.h"

#include "base/text/text.h"
#include "formats/crc32c.h"
#include "formats/magic.h"

enum { LENGTH_SIZE = 8, CRC_SIZE = 4, FRAMING_SIZE = TFRECORD_HEAD_SIZE + CRC_SIZE };

bool tfrecord_size(Bytes ahead, size_t *size, Error *error)
{
    *size = FRAMING_SIZE;
    if (ahead.size < TFRECORD_HEAD_SIZE)
        return true;
    if (!magic_is_tfrecord(ahead))
        return fail(error, STATUS_DATA,
                    "the checksum of its length is wrong, so the rest of the file cannot be read");
    size_t length = bytes_little_endian(ahead.data, LENGTH_SIZE);
    if (length > TFRECORD_MAX_MESSAGE)
        return fail(error, STATUS_DATA, "it has %s, and the limit is %s", format_bytes(length).text,
                    format_bytes(TFRECORD_MAX_MESSAGE).text);
    *size += length;
    return true;
}

bool tfrecord_message(Bytes record, Bytes *message, Error *error)
{
    if (record.size < FRAMING_SIZE ||
        record.size - FRAMING_SIZE != bytes_little_endian(record.data, LENGTH_SIZE))
        return fail(error, STATUS_DATA, "the file is truncated here; download or write it again");
    const uint8_t *start = (const uint8_t *)record.data + TFRECORD_HEAD_SIZE;
    size_t length = record.size - FRAMING_SIZE;
    if (crc32c_masked(start, length) != bytes_little_endian(start + length, CRC_SIZE))
        return fail(error, STATUS_DATA, "its checksum is wrong, so it is corrupt");
    *message = (Bytes){start, length};
    return true;
}
