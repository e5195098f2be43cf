#include "support/sandbox.h"

#include <unistd.h>

#include "exec/team.h"

enum { MOST_SHARDS = 64, STAGES = 7 };

/* Plain memory, so that ThreadSanitizer sees any stage that is not ordered after the last. */
typedef struct Ledger {
    size_t shards, round;
    size_t marks[STAGES][MOST_SHARDS];
    size_t early[MOST_SHARDS], denormal[MOST_SHARDS];
} Ledger;

static void mark(void *context, size_t stage, size_t shard)
{
    Ledger *ledger = context;
    for (size_t other = 0; stage && other < ledger->shards; other++)
        ledger->early[shard] += ledger->marks[stage - 1][other] != ledger->round + 1;
    ledger->marks[stage][shard]++;
    volatile float small = 1e-30F;
    ledger->denormal[shard] += small * 1e-10F != 0;
    if (ledger->round % 50 == 0 && stage == shard)
        usleep(1000); /* long enough for the others to steal, and then to sleep */
}

static void check_team(size_t threads, size_t shards)
{
    Error error;
    Team *team = team_new(threads, shards, &error);
    assert_non_null(team);
    Ledger ledger = {.shards = shards};
    for (; ledger.round < 200; ledger.round++)
        team_run(team, mark, &ledger, STAGES);
    team_free(team);
    for (size_t shard = 0; shard < shards; shard++) {
        assert_int_equal(ledger.early[shard], 0);
        assert_int_equal(ledger.denormal[shard], 0);
        for (size_t stage = 0; stage < STAGES; stage++)
            assert_int_equal(ledger.marks[stage][shard], 200);
    }
}

static void each_shard_of_each_stage_runs_once_and_in_order(void **state)
{
    (void)state;
    static const size_t sizes[][2] = {{1, 1}, {1, 3},  {2, 2},  {2, 5},  {3, 3},
                                      {4, 2}, {3, 19}, {2, 64}, {16, 16}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_team(sizes[i][0], sizes[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shard_of_each_stage_runs_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
