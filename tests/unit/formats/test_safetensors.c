#include "support/sandbox.h"

#include <math.h>
#include <stdio.h>

#include "formats/safetensors/safetensors.h"

/* A small sealed file, in the sandbox's pool. */
static Bytes encode(Sandbox *box)
{
    float kernel[] = {1, -2, 3, NAN, 5, 6e-40F};
    NamedTensor tensors[] = {{"dense/kernel", SHAPE(2, 3), kernel, NULL},
                             {.name = "step"},
                             {.name = "none", .shape = SHAPE(0, 4)}};
    Metadatum metadata[] = {{"spec", "name: \"\xC3\xBC\"\n"}};
    Safetensors content = {tensors, COUNT_OF(tensors), metadata, COUNT_OF(metadata), false};
    SafetensorsBuffer buffer = {0};
    assert_true(safetensors_lay_out(&buffer, &content, &box->error));
    tensors[1].data[0] = 7;
    safetensors_seal(&buffer);
    Bytes file = {pool_copy(&box->pool, buffer.file.data, buffer.file.size), buffer.file.size};
    safetensors_buffer_free(&buffer);
    return file;
}

static Bytes assemble(Sandbox *box, const char *header, const void *data, size_t size)
{
    uint64_t length = strlen(header);
    Text file = {0};
    text_write(&file, &length, sizeof length);
    text_add(&file, header);
    text_write(&file, data, size);
    size = file.length;
    return (Bytes){text_finish(&file, &box->pool), size};
}

/* Reads every usable tensor into its `data`, in two pieces. */
static bool read_whole(Sandbox *box, const char *path, Safetensors *content)
{
    SafetensorsFile file;
    bool ok = safetensors_open(&box->pool, path, &file, &box->error);
    *content = file.content;
    for (size_t i = 0; ok && i < content->tensor_count; i++) {
        NamedTensor *tensor = &content->tensors[i];
        if (tensor->unusable)
            continue;
        size_t size = shape_size(tensor->shape), half = size / 2;
        tensor->data = pool_alloc(&box->pool, size, sizeof(float));
        assert_true(
            safetensors_read(&file, tensor, half, size - half, tensor->data + half, &box->error));
        assert_true(safetensors_read(&file, tensor, 0, half, tensor->data, &box->error));
    }
    safetensors_close(&file);
    return ok;
}

static bool decodes(Sandbox *box, Bytes file, Safetensors *content)
{
    const char *path = path_join(&box->pool, box->folder, "model");
    (void)remove(path); /* overwriting would wait for the disk */
    assert_true(file_replace(path, file, ATOMIC_NO_SYNC, &box->error));
    return read_whole(box, path, content);
}

static void round_trips(void **state)
{
    Sandbox *box = *state;
    Safetensors content;
    assert_true(file_replace("model", encode(box), ATOMIC_NO_SYNC, &box->error));
    assert_true(read_whole(box, "model", &content));
    assert_true(content.verified);
    assert_int_equal(content.tensor_count, 3);
    assert_int_equal(content.metadata_count, 1);
    assert_string_equal(safetensors_metadatum(&content, "spec"), "name: \"\xC3\xBC\"\n");
    const NamedTensor *kernel = safetensors_tensor(&content, "dense/kernel");
    assert_true(shape_equal(kernel->shape, SHAPE(2, 3)));
    assert_memory_equal(kernel->data, ((float[]){1, -2, 3, NAN, 5, 6e-40F}), 6 * sizeof(float));
    assert_true(safetensors_tensor(&content, "step")->data[0] == 7);
    assert_null(safetensors_tensor(&content, "dense/bias"));
}

static void reuses_and_grows_its_buffer(void **state)
{
    Sandbox *box = *state;
    SafetensorsBuffer buffer = {0};
    const size_t sizes[] = {10, 20, 100000};
    const void *places[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        NamedTensor tensor = {.name = "w", .shape = SHAPE(sizes[i])};
        Safetensors content = {.tensors = &tensor, .tensor_count = 1};
        assert_true(safetensors_lay_out(&buffer, &content, &box->error));
        tensor.data[sizes[i] - 1] = 3;
        safetensors_seal(&buffer);
        places[i] = buffer.file.data;
        assert_true(decodes(box, buffer.file, &content) && content.verified);
        assert_true(content.tensors[0].data[sizes[i] - 1] == 3);
    }
    assert_ptr_equal(places[0], places[1]);
    safetensors_buffer_free(&buffer);
}

static void no_damage_passes_as_verified(void **state)
{
    Sandbox *box = *state;
    Bytes file = encode(box);
    Safetensors content;
    for (size_t i = 0; i < file.size; i++) {
        assert_false(decodes(box, (Bytes){file.data, i}, &content));
        sandbox_expect_error(box, STATUS_DATA, "model: ");
        for (int bit = 0; bit < 8; bit++) {
            ((uint8_t *)file.data)[i] ^= 1 << bit;
            assert_false(decodes(box, file, &content) && content.verified);
            ((uint8_t *)file.data)[i] ^= 1 << bit;
        }
    }
}

#define ENTRY(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

static void converts_other_floats(void **state)
{
    Sandbox *box = *state;
    const char *header =
        pool_printf(&box->pool, "{%s,%s,%s,%s}", ENTRY("h", "F16", "[4]", "[0,8]"),
                    ENTRY("b", "BF16", "[]", "[8,10]"), ENTRY("d", "F64", "[]", "[10,18]"),
                    ENTRY("i", "I16", "[1]", "[18,20]"));
    const uint16_t data[] = {0xBE00, 0x0001, 0x7BFF, 0x7C00, 0xC049, 0, 0, 0, 0x4004, 9};
    Safetensors content;
    assert_true(decodes(box, assemble(box, header, data, sizeof data), &content));
    assert_false(content.verified);
    assert_memory_equal(content.tensors[0].data, ((float[]){-1.5F, 0x1p-24F, 65504, INFINITY}), 16);
    assert_true(content.tensors[1].data[0] == -3.140625F);
    assert_true(content.tensors[2].data[0] == 2.5F);
    assert_null(content.tensors[3].data);
    assert_string_equal(content.tensors[3].unusable, "is of type I16");
}

static void refuses_bad_headers(void **state)
{
    static const char *const cases[][2] = {
        {ENTRY("w", "F32", "[3]", "[0,12]"), "promises 12 bytes of tensors, but it holds 8"},
        {ENTRY("w", "F32", "[1]", "[0,4]"), "4 bytes follow"},
        {ENTRY("w", "F32", "[1]", "[4,8]"), "follows a gap"},
        {ENTRY("v", "F32", "[2]", "[0,8]") "," ENTRY("w", "F32", "[1]", "[4,8]"), "overlaps"},
        {ENTRY("w", "F32", "[1]", "[0,4]") "," ENTRY("w", "F32", "[1]", "[4,8]"), "duplicate"},
        {ENTRY("w", "F32", "[4611686018427387906]", "[0,8]"), "does not match"},
        {ENTRY("w", "F32", "[-2]", "[0,8]"), "lacks a valid"},
        {ENTRY("w", "F32", "[2]", "[8,0]"), "lacks a valid"},
        {ENTRY("w", "F32", "[2]", "[0,8]") ",\"__metadata__\":{\"a\":1}", "not a string"},
    };
    Sandbox *box = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *header = pool_printf(&box->pool, "{%s}", cases[i][0]);
        assert_false(decodes(box, assemble(box, header, "12345678", 8), &(Safetensors){0}));
        sandbox_expect_error(box, STATUS_DATA, cases[i][1]);
    }
}

static void names_other_kinds_of_file(void **state)
{
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"\n<!DOCTYPE html><html>", "HTML"},
        {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
        {"PK\3\4", "zip"},
        {"some text that is long enough", "is not a safetensors file"},
    };
    Sandbox *box = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(decodes(box, (Bytes){cases[i][0], strlen(cases[i][0])}, &(Safetensors){0}));
        sandbox_expect_error(box, STATUS_DATA, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(round_trips),
        SANDBOX_TEST(reuses_and_grows_its_buffer),
        SANDBOX_TEST(no_damage_passes_as_verified),
        SANDBOX_TEST(converts_other_floats),
        SANDBOX_TEST(refuses_bad_headers),
        SANDBOX_TEST(names_other_kinds_of_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
