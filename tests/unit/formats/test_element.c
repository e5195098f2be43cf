#include <math.h>

#include "formats/element.h"
#include "support/sandbox.h"

static void one_odd_value_anywhere_is_noticed(void **state)
{
    (void)state;
    const float odd[] = {-1, 0.5F, 254.99F, 256, 1e30F, INFINITY, NAN};
    float values[37];
    uint8_t bytes[COUNT_OF(values)];
    for (size_t at = 0; at < COUNT_OF(values); at++) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = (float)(255 - 7 * i);
        assert_true(elements_to_bytes(values, COUNT_OF(values), bytes));
        assert_int_equal(bytes[at], 255 - 7 * at);
        for (size_t i = 0; i < COUNT_OF(odd); i++) {
            values[at] = odd[i];
            assert_false(elements_to_bytes(values, COUNT_OF(values), bytes));
            assert_int_equal(elements_are_finite(values, COUNT_OF(values)), !!isfinite(odd[i]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_odd_value_anywhere_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
