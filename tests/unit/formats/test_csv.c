/* The fast paths of the lexer against the plain ones. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text/text.h"
#include "formats/csv/lex.h"
#include "support/sandbox.h"

static void the_fast_path_equals_strtod(void **state)
{
    (void)state;
    Random random = {.key = 1};
    size_t taken = 0, trials = 50000;
    for (size_t i = 0; i < trials; i++) {
        double number = random_normal(&random) * pow(10, (double)random_below(&random, 12) - 4);
        if (i % 4 == 0) /* halfway between two floats, where a second rounding shows */
            number = ((double)(float)number + nextafterf((float)number, INFINITY)) / 2;
        ShortText text =
            short_printf(i % 3 ? "%.*g" : "%.*e", (int)random_below(&random, 20), number);
        CsvCells cells = {text.text, text.text + strlen(text.text), ','};
        float fast, plain = (float)strtod(text.text, NULL);
        if (csv_plain_cells(&cells, '.', &fast, 1)) {
            assert_memory_equal(&fast, &plain, sizeof fast);
            taken++;
        }
    }
    assert_true(taken > trials * 3 / 4);
}

static void skipping_equals_reading(void **state)
{
    Sandbox *box = *state;
    Random random = {.key = 2};
    char line[200];
    for (size_t trial = 0; trial < 2000; trial++) {
        size_t length = random_below(&random, sizeof line), count = random_below(&random, 80),
               read = 0;
        for (size_t i = 0; i < length; i++)
            line[i] = random_below(&random, 3) ? '1' : ',';
        CsvCells fast = {line, line + length, ','}, plain = fast;
        for (; read < count && plain.at; read++)
            csv_cell(&plain, &box->pool);
        assert_int_equal(csv_skip(&fast, count, &box->pool), read);
        assert_ptr_equal(fast.at, plain.at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_path_equals_strtod),
        SANDBOX_TEST(skipping_equals_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
