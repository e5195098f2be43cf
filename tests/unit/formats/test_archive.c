/* Members of zip archives, read as streams. */
#include <zip.h>

#include "base/os/atomic_file.h"
#include "formats/stream.h"
#include "support/sandbox.h"

enum { SIZE = 600000 }; /* several buffers */

/* Where the fields of a member are in its entry of the directory. */
enum { FLAGS_AT = 8, METHOD_AT = 10, CHECKSUM_AT = 16 };

static const int methods[] = {ZIP_CM_STORE, ZIP_CM_DEFLATE};

/* Writes a.zip with the one member x.npy, and returns its content. */
static const uint8_t *write_archive(Sandbox *box, int method)
{
    uint8_t *content = pool_alloc(&box->pool, SIZE, 1);
    for (size_t i = 0; i < SIZE; i++)
        content[i] = (uint8_t)(i * i % 251);
    zip_t *zip = zip_open("a.zip", ZIP_CREATE | ZIP_TRUNCATE, NULL);
    assert_non_null(zip);
    assert_int_equal(zip_file_add(zip, "x.npy", zip_source_buffer(zip, content, SIZE, 0), 0), 0);
    assert_int_equal(zip_set_file_compression(zip, 0, method, 0), 0);
    assert_int_equal(zip_close(zip), 0);
    return content;
}

static Bytes read_archive(Sandbox *box)
{
    Bytes file;
    assert_true(file_read(&box->pool, "a.zip", 2 * SIZE, STATUS_DATA, &file, &box->error));
    return file;
}

static void flip_in_directory(Sandbox *box, size_t offset, uint8_t bits)
{
    Bytes file = read_archive(box);
    uint8_t *entry = memmem(file.data, file.size, "PK\1\2", 4);
    assert_non_null(entry);
    entry[offset] ^= bits;
    assert_true(file_replace("a.zip", file, ATOMIC_NO_SYNC, &box->error));
}

static const ArchiveMember *only_member(Sandbox *box)
{
    Archive archive;
    assert_true(archive_list(&box->pool, "a.zip", &archive, &box->error));
    assert_int_equal(archive.count, 1);
    return archive.members;
}

static void expect_refusal(Sandbox *box, size_t size, const char *part)
{
    void *out = pool_alloc(&box->pool, size, 1);
    assert_false(stream_load("a.zip", only_member(box), out, size, &box->error));
    sandbox_expect_error(box, STATUS_DATA, part);
}

static void a_member_is_measured_and_loaded(void **state)
{
    Sandbox *box = *state;
    for (size_t m = 0; m < COUNT_OF(methods); m++) {
        const uint8_t *content = write_archive(box, methods[m]);
        const ArchiveMember *member = only_member(box);
        assert_string_equal(member->name, "x.npy");
        size_t size;
        assert_true(stream_measure("a.zip", member, 1, &size, &box->error));
        assert_int_equal(size, SIZE);
        void *out = pool_alloc(&box->pool, SIZE, 1);
        assert_true(stream_load("a.zip", member, out, SIZE, &box->error));
        assert_memory_equal(out, content, SIZE);
        expect_refusal(box, SIZE - 1, "does not hold");
        expect_refusal(box, SIZE + 1, "does not hold");
    }
}

static void streams_of_one_member_are_independent(void **state)
{
    enum { PIECE = 1000 };
    Sandbox *box = *state;
    for (size_t m = 0; m < COUNT_OF(methods); m++) {
        const uint8_t *content = write_archive(box, methods[m]);
        const ArchiveMember *member = only_member(box);
        Stream *streams[] = {stream_open("a.zip", member, &box->error),
                             stream_open("a.zip", member, &box->error)};
        for (size_t at = 0; at < SIZE; at += PIECE) {
            for (size_t i = 0; i < COUNT_OF(streams); i++) {
                Bytes ahead;
                assert_true(stream_peek(streams[i], PIECE, &ahead, &box->error));
                assert_in_range(ahead.size, PIECE, SIZE / 4);
                assert_memory_equal(ahead.data, content + at, PIECE);
                stream_consume(streams[i], PIECE);
            }
        }
        stream_close(streams[0]);
        stream_close(streams[1]);
    }
}

static void a_wrong_checksum_is_found(void **state)
{
    for (size_t m = 0; m < COUNT_OF(methods); m++) {
        write_archive(*state, methods[m]);
        flip_in_directory(*state, CHECKSUM_AT, 1);
        expect_refusal(*state, SIZE, "a.zip: the zip data is corrupt: its checksum is wrong");
    }
}

static void what_numpy_does_not_write_is_refused(void **state)
{
    write_archive(*state, ZIP_CM_STORE);
    flip_in_directory(*state, FLAGS_AT, 1);
    expect_refusal(*state, SIZE, "x.npy is encrypted");
    write_archive(*state, ZIP_CM_STORE);
    flip_in_directory(*state, METHOD_AT, ZIP_CM_BZIP2);
    expect_refusal(*state, SIZE, "x.npy is compressed, but not with deflate");
}

static void a_cut_archive_is_refused(void **state)
{
    Sandbox *box = *state;
    write_archive(box, ZIP_CM_DEFLATE);
    Bytes file = read_archive(box);
    file.size /= 2;
    assert_true(file_replace("a.zip", file, ATOMIC_NO_SYNC, &box->error));
    Archive archive;
    assert_false(archive_list(&box->pool, "a.zip", &archive, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "a.zip: the zip archive is truncated or corrupt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_member_is_measured_and_loaded),
        SANDBOX_TEST(streams_of_one_member_are_independent),
        SANDBOX_TEST(a_wrong_checksum_is_found),
        SANDBOX_TEST(what_numpy_does_not_write_is_refused),
        SANDBOX_TEST(a_cut_archive_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
