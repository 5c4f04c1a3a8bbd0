// Counts the cache lines that a short allreduce moves on large machines. docs/collectives.md states
// these counts. A rank reads one line of each child, and one of its parent or of each peer on top.
#include "tests/core/support/support.h"

#include "shmem/collective/team.h"
#include "tests/core/collective/machine.h"

enum { MOST_RANKS = 256 };

struct traffic {
    int lines, across_packages, most_by_one_rank, most_in_a_row;
};

static struct shmwin_locality localities[MOST_RANKS];
static struct shmwin_neighbours all[MOST_RANKS];

static void count_read(struct traffic *traffic, int reader, int writer)
{
    traffic->lines++;
    traffic->across_packages += localities[reader].package != localities[writer].package;
}

static struct traffic count_traffic(struct machine machine)
{
    struct traffic traffic = {0};
    bind_ranks(machine, localities);
    for (int rank = 0; rank < machine.ranks; rank++)
        assert_int_equal(shmwin_neighbours_find(&all[rank], localities, machine.ranks, rank), 0);
    for (int rank = 0; rank < machine.ranks; rank++) {
        const struct shmwin_neighbours *own = &all[rank];
        int before = traffic.lines, depth = 0;
        for (int i = 0; i < own->child_count; i++)
            count_read(&traffic, rank, own->children[i].leader);
        if (own->parent != SHMWIN_NO_RANK)
            count_read(&traffic, rank, own->parent);
        for (int i = 0; own->parent == SHMWIN_NO_RANK && i < own->top.count; i++)
            if (i != own->top.own)
                count_read(&traffic, rank, own->top.members[i].leader);
        for (int above = own->parent; above != SHMWIN_NO_RANK; above = all[above].parent)
            depth++;
        if (traffic.lines - before > traffic.most_by_one_rank)
            traffic.most_by_one_rank = traffic.lines - before;
        if (2 * depth + 1 > traffic.most_in_a_row)
            traffic.most_in_a_row = 2 * depth + 1;
    }
    for (int rank = 0; rank < machine.ranks; rank++)
        shmwin_neighbours_free(&all[rank]);
    return traffic;
}

// With t leaders on top of p ranks there are 2 (p - t) + t (t - 1) lines. A leader reads one for
// each other member of each group that it leads.
static void traffic_grows_no_faster_than_the_ranks(void **state)
{
    (void)state;
    static const struct {
        struct machine machine;
        struct traffic traffic;
    } cases[] = {
        {{8, 8, 8, 8}, {56, 0, 7, 1}},
        {{64, 8, 64, 64}, {168, 0, 7 + 7, 3}},
        {{128, 8, 16, 64}, {254, 2, 7 + 1 + 3 + 1, 7}},
        {{256, 8, 32, 128}, {510, 2, 7 + 3 + 3 + 1, 7}},
    };
    for (size_t i = 0; i < SHMWIN_COUNT_OF(cases); i++) {
        struct traffic traffic = count_traffic(cases[i].machine);
        assert_memory_equal(&traffic, &cases[i].traffic, sizeof traffic);
    }
}

static void memory_is_linear_in_the_ranks(void **state)
{
    (void)state;
    assert_true(shmwin_team_bytes(MOST_RANKS) <= MOST_RANKS / 2 * shmwin_team_bytes(2));
    assert_true(shmwin_team_bytes(MOST_RANKS) <= (size_t)MOST_RANKS * 1089 * 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traffic_grows_no_faster_than_the_ranks),
        cmocka_unit_test(memory_is_linear_in_the_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
