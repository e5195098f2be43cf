/* Tables, from a file to samples. */
#include "support/samples.h"

#define CLEAN "a,b,label\n1.5,-2,cat\n1234.25,0.5,dog\n3,4,cat\n"
#define BY_INDEX "{train: {x: {path: t, columns: 0..1}, y: {path: t, columns: 2}}}"

static void expect_clean_rows(Sandbox *box, const char *yaml)
{
    Ports model = ports_of_labels(SHAPE(2), 2);
    Samples expected = {
        .rows = 3,
        .sizes = {2, 1},
        .values = {(float[]){1.5F, -2, 1234.25F, 0.5F, 3, 4}, (float[]){0, 1, 0}},
    };
    Samples samples = samples_read(box, &model, yaml);
    samples_expect_equal(&samples, &expected);
}

static void tables_as_people_save_them(void **state)
{
    const char *const tables[] = {
        CLEAN,
        "\xef\xbb\xbf" CLEAN,
        "Pets, measured in 2020\n\n" CLEAN,
        "Pets,,\n,,\n" CLEAN ",,\n\n",
        "a,b,label\r\n1.5,-2,cat\r\n\r\n1234.25,0.5,dog\r\n3,4,cat",
        "a,b,label\r1.5,-2,cat\r1234.25,0.5,dog\r3,4,cat\r",
        "a;b;label\n1,5;-2;cat\n1234,25;0,5;dog\n3;4;cat\n",
        "sep=;\na;b;label\n1,5;-2;cat\n1.234,25;,5;dog\n3;4;cat\n",
        "a\tb\tlabel\n1.5\t\xe2\x88\x92"
        "2\tcat\n1 234.25\t5E-1\tdog\n+3\t4.\tcat\n",
        "\"a\",\"b\",\"label\"\n\"1.5\",\"-2\",\"cat\"\n\"1,234.25\",\"0.5\",\"dog\"\n3,4,cat\n",
        "a, b, Label,\n1.5, -2, cat ,\n1234.25, 0.5, dog,\n3, 4, \"cat\",\n",
        ",a,b,label\n0,1.5,-2,cat\n1,1234.25,0.5,dog\n2,3,4,cat\n",
        "0,1,label\n1.5,-2,FALSE\n1234.25,0.5,TRUE\n3,4,FALSE\n",
        "# a,b,label\n1.5,-2,0\n# a remark\n1234.25,0.5,1\n3,4,0\n",
        "a,b,label\n1.5,-2,\"c,\"\"\nat\"\n1234.25,0.5,d\"g\n3,4,\"c,\"\"\nat\"\n",
        "a,b,label\n1.5,-2,caf\xe9\na,b,label\n1234.25,0.5,dog\n3,4,caf\xc3\xa9\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        sandbox_write(*state, "t", tables[i]);
        expect_clean_rows(*state, "{train: t}");
    }
    sandbox_write(*state, "t", "1.5,-2,cat\n1234.25,0.5,dog\n3,4,cat\n");
    expect_clean_rows(*state, BY_INDEX);
    sandbox_write(*state, "t", " 1.5      -2  0\n 1234.25 0.5  1\n 3         4  0\n");
    expect_clean_rows(*state, BY_INDEX);
}

static void utf16_is_read(void **state)
{
    Sandbox *box = *state;
    for (size_t low = 0; low < 2; low++) {
        uint8_t wide[2 * sizeof CLEAN] = {0};
        wide[low] = 0xFF;
        wide[1 - low] = 0xFE;
        for (size_t i = 0; CLEAN[i]; i++)
            wide[2 + 2 * i + low] = (uint8_t)CLEAN[i];
        assert_true(file_replace("t", (Bytes){wide, sizeof wide}, ATOMIC_NO_SYNC, &box->error));
        expect_clean_rows(box, "{train: t}");
    }
}

static void bad_cells_are_named(void **state)
{
    const char *const cases[][2] = {
        {CLEAN "5,six,dog\n", "t: row 5, column 2 ('b'): 'six' is not"},
        {"Title\n\n" CLEAN "\n,6,dog\n", "t: row 8, column 1 ('a'): '' is a missing value"},
        {CLEAN "5,NaN,dog\n", "row 5, column 2 ('b'): 'NaN'"},
        {CLEAN "5,1e39,dog\n", "too large"},
        {CLEAN "5,6\n", "row 5: it has 2 cells, but the table has 3"},
        {CLEAN "5,6,5,dog\n", "row 5: it has 4 cells"},
        {CLEAN "5,6,\n", "row 5: the label is missing"},
        {CLEAN "5,6,\"dog\n7,8,cat\n", "row 5: a quote is never closed"},
        {CLEAN "5,6,Dog\n", "3 classes ('Dog', 'cat', 'dog')"},
        {"a,b,label\n1,2,0\n3,4,l\n5,6,1\n", "row 3: the label 'l' is not a number"},
        {"a;b;label\n1;2;0\n1.000;4;1\n", "set decimal"},
        {"a,b,kind\n1,2,cat\n3,4,dog\n", "say which of its 3 columns are for output 'out'"},
        {"a,b,label\n", "no samples"},
    };
    Ports model = ports_of_labels(SHAPE(2), 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sandbox_write(*state, "t", cases[i][0]);
        samples_refuse(*state, &model, "{train: t}", STATUS_DATA, cases[i][1]);
    }
    sandbox_write(*state, "t", "1,x,0\n3,4,1\n5,6,1\n"); /* a bad first row is no header */
    samples_refuse(*state, &model, BY_INDEX, STATUS_DATA, "row 1, column 2");
    sandbox_write(*state, "t", "a;b;label\n1;2;0\n1.000;4;1\n");
    assert_true(
        samples_read(*state, &model, "{train: {x: {path: t, decimal: ','}}}").values[0][2] == 1000);
    assert_true(
        samples_read(*state, &model, "{train: {x: {path: t, decimal: '.'}}}").values[0][2] == 1);
}

static void names_of_columns_match_in_any_case(void **state)
{
    sandbox_write(*state, "t", "ÉTÉ,B,label\n1.5,-2,cat\n1234.25,0.5,dog\n3,4,cat\n");
    expect_clean_rows(*state, "{train: {x: {path: t, columns: [été, b]}}}");
}

static void later_tables_are_read_by_name(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_labels(SHAPE(2), 2);
    model.decoding = decoding_new(&box->pool);
    sandbox_write(box, "t", CLEAN);
    samples_read(box, &model, "{train: t}");
    sandbox_write(box, "t", "id,label,b,a\n7,dog,20,10\n");
    Samples samples = samples_read(box, &model, "{train: t}");
    assert_true(samples.values[0][0] == 10 && samples.values[0][1] == 20 &&
                samples.values[1][0] == 1);
    sandbox_write(box, "t", "a,b,label\n1,2,dogs\n");
    samples_refuse(box, &model, "{train: t}", STATUS_DATA, "did you mean 'dog'");
    sandbox_write(box, "t", "a,c,label\n1,2,dog\n");
    samples_refuse(box, &model, "{train: t}", STATUS_DATA, "no column 'b'");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(tables_as_people_save_them),
        SANDBOX_TEST(utf16_is_read),
        SANDBOX_TEST(bad_cells_are_named),
        SANDBOX_TEST(names_of_columns_match_in_any_case),
        SANDBOX_TEST(later_tables_are_read_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
