#include "support/sandbox.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/os/machine.h"
#include "base/shape.h"
#include "base/text/float_text.h"
#include "base/text/json.h"

static void no_control_group_is_no_limit(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "0::/\n");
    assert_true(isinf(machine_cpu_quota(".")));
    sandbox_write(*state, "sys/fs/cgroup/cpu.max", "max 100000\n");
    sandbox_write(*state, "sys/fs/cgroup/memory.max", "max\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_true(isinf(machine_cpu_quota(".")));
    assert_true(isinf(machine_memory_quota(".")));
}

static void the_tightest_group_above_the_process_decides(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "0::/pods/job\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/job/cpu.max", "400000 100000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/cpu.max", "75000 50000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/other/cpu.max", "10000 100000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/job/memory.max", "1000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/memory.max", "2000\n");
    assert_true(machine_cpu_quota(".") == 1.5);
    assert_true(machine_memory_quota(".") == 1000);
}

static void a_container_may_see_only_its_own_group(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "0::/path/on/the/host\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu.max", "100000 100000\n");
    assert_true(machine_cpu_quota(".") == 1);
}

static void version_1_groups_count_too(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "5:cpuset:/a\n4:cpu,cpuacct:/job\n3:memory:/b\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    sandbox_write(*state, "sys/fs/cgroup/memory/b/memory.limit_in_bytes", "4096\n");
    assert_true(machine_cpu_quota(".") == 0.5);
    assert_true(machine_memory_quota(".") == 4096);
}

static void version_1_controllers_come_in_any_order(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "4:cpuacct,cpu:/job\n3:blkio,memory,pids:/b\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
    sandbox_write(*state, "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    sandbox_write(*state, "sys/fs/cgroup/memory/b/memory.limit_in_bytes", "4096\n");
    assert_true(machine_cpu_quota(".") == 0.5);
    assert_true(machine_memory_quota(".") == 4096);
}

static void what_a_group_cannot_reclaim_is_not_left(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "0::/pods/job\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/job/memory.max", "1000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/job/memory.current", "900\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/job/memory.stat",
                  "file 600\nshmem 100\ninactive_file 300\nactive_file 200\n");
    assert_true(machine_memory_quota(".") == 600);

    /* Its neighbours have nearly filled the larger group above it. */
    sandbox_write(*state, "sys/fs/cgroup/pods/memory.max", "5000\n");
    sandbox_write(*state, "sys/fs/cgroup/pods/memory.current", "4800\n");
    assert_true(machine_memory_quota(".") == 200);
    sandbox_write(*state, "sys/fs/cgroup/pods/memory.current", "5100\n");
    assert_true(machine_memory_quota(".") == 0);
}

static void version_1_counts_the_groups_below_too(void **state)
{
    sandbox_write(*state, "proc/self/cgroup", "3:memory:/b\n");
    sandbox_write(*state, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_true(isinf(machine_memory_quota(".")));
    sandbox_write(*state, "sys/fs/cgroup/memory/b/memory.limit_in_bytes", "1000\n");
    sandbox_write(*state, "sys/fs/cgroup/memory/b/memory.usage_in_bytes", "900\n");
    sandbox_write(*state, "sys/fs/cgroup/memory/b/memory.stat",
                  "inactive_file 1\nactive_file 2\ntotal_inactive_file 30\ntotal_active_file 20\n");
    assert_true(machine_memory_quota(".") == 150);
}

static void sizes_saturate_and_are_then_refused(void **state)
{
    Sandbox *box = *state;
    size_t huge = shape_size(SHAPE(1UL << 31, 1UL << 31, 1UL << 31));
    assert_true(huge == SIZE_MAX && size_add(huge, 1) == SIZE_MAX && round_up(huge, 64) == huge);
    assert_null(pool_alloc_large(&box->pool, huge, "the weights", &box->error));
    sandbox_expect_error(box, STATUS_RESOURCE, "the weights");
}

static void shapes_fit_but_never_broadcast(void **state)
{
    (void)state;
    assert_true(shape_fits(SHAPE(28, 28), SHAPE(28, 28, 1)));
    assert_true(shape_fits(SHAPE(784), SHAPE(28, 28)));
    assert_false(shape_fits(SHAPE(2, 3), SHAPE(3, 2)));
    assert_false(shape_fits(SHAPE(1), SHAPE(10)));
}

static void numbers_are_spelled_briefly(void **state)
{
    (void)state;
    assert_string_equal(format_count(1002003).text, "1,002,003");
    assert_string_equal(format_bytes(47040000).text, "47.0 MB");
    assert_string_equal(format_duration(59.7).text, "1m00s");
    assert_string_equal(format_number(0.1).text, "0.1");
    assert_true(strtod(format_number(1.0 / 255).text, NULL) == 1.0 / 255);
}

static void expect_as_printf(double number)
{
    int digits = DBL_DIG;
    while (strtod(short_printf("%.*g", digits, number).text, NULL) != number)
        digits++;
    assert_string_equal(format_number(number).text, short_printf("%.*g", digits, number).text);
}

static void doubles_are_laid_out_as_by_printf(void **state)
{
    (void)state;
    for (int power = DBL_MIN_EXP - DBL_MANT_DIG - 1; power <= DBL_MAX_EXP; power++)
        expect_as_printf(-ldexp(1, power));
    for (int power = -8; power <= 24; power++) {
        expect_as_printf(pow(10, power));
        expect_as_printf(pow(10, power) / 3);
    }
}

static void csv_cells_stay_text(void **state)
{
    (void)state;
    static const char *const cells[][2] = {
        {"plain", "plain"}, {"a,\"b\"", "\"a,\"\"b\"\"\""}, {"=1+1", "'=1+1"}, {"-1.5", "-1.5"}};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        Text text = {0};
        text_add_csv(&text, cells[i][0]);
        assert_string_equal(text_get(&text), cells[i][1]);
        text_free(&text);
    }
}

static void json_numbers_have_no_needless_digits(void **state)
{
    (void)state;
    json_t *values = json_pack("[ffffisb]", 0.9933, -1e-7, 2.0, 0.1 + 0.2, 7, "\"0.10", true);
    Text text = {0};
    json_write(&text, values, 0);
    assert_string_equal(text_get(&text),
                        "[0.9933, -1e-07, 2.0, 0.30000000000000004, 7, \"\\\"0.10\", true]");
    text_free(&text);
    json_decref(values);
}

static void any_value_becomes_json(void **state)
{
    (void)state;
    json_t *values = json_pack("[ooo]", json_float(NAN), json_text("caf\xe9"), json_text(NULL));
    Text text = {0};
    json_write(&text, values, 0);
    assert_string_equal(text_get(&text), "[null, \"caf?\", null]");
    text_free(&text);
    json_decref(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(no_control_group_is_no_limit),
        SANDBOX_TEST(the_tightest_group_above_the_process_decides),
        SANDBOX_TEST(a_container_may_see_only_its_own_group),
        SANDBOX_TEST(version_1_groups_count_too),
        SANDBOX_TEST(version_1_controllers_come_in_any_order),
        SANDBOX_TEST(what_a_group_cannot_reclaim_is_not_left),
        SANDBOX_TEST(version_1_counts_the_groups_below_too),
        SANDBOX_TEST(sizes_saturate_and_are_then_refused),
        cmocka_unit_test(shapes_fit_but_never_broadcast),
        cmocka_unit_test(numbers_are_spelled_briefly),
        cmocka_unit_test(doubles_are_laid_out_as_by_printf),
        cmocka_unit_test(csv_cells_stay_text),
        cmocka_unit_test(json_numbers_have_no_needless_digits),
        cmocka_unit_test(any_value_becomes_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
