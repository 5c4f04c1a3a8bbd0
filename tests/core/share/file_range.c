#include "shmem/share/file_range.h"

#include "shmem/share/pool.h"
#include "shmem/share/remap.h"
#include "tests/core/share/common.h"

#define BYTES (20 * MIB)

static void run_pair(team_body *body)
{
    struct shmwin_file_range *mailbox = shared_alloc(sizeof *mailbox);
    team_run(2, body, mailbox);
    shared_free(mailbox, sizeof *mailbox);
}

// Rank 0 passes its memory and its file range; rank 1 reads and overwrites it through a view.
static void exchange(int rank, char *memory, struct shmwin_file_range *file_range)
{
    if (rank == 0)
        memset(memory, 'o', BYTES);
    team_barrier();
    if (rank == 1) {
        struct shmwin_view view;
        assert_true(shmwin_view_open(file_range, NULL, &view));
        assert_true(is_filled(view.at, 'o', BYTES));
        memset(view.at + 1, 'p', BYTES - 2);
        shmwin_view_close(&view);
        assert_null(view.at);
    }
    team_barrier();
    if (rank == 0)
        assert_true(memory[0] == 'o' && is_filled(memory + 1, 'p', BYTES - 2) &&
                    memory[BYTES - 1] == 'o');
}

// The second round reuses addresses for new memory.
static void share_pool_memory(int rank, int size, void *mailbox)
{
    (void)size;
    struct shmwin_file_range *file_range = mailbox;
    for (int round = 0; round < 2; round++) {
        char *memory = rank == 0 ? shmwin_pool_alloc(BYTES, 1) : NULL;
        if (rank == 0)
            *file_range = shmwin_pool_range(memory, BYTES);
        exchange(rank, memory, file_range);
        if (rank == 0)
            shmwin_pool_free(memory);
    }
}

static void peers_reach_pool_memory(void **state)
{
    (void)state;
    run_pair(share_pool_memory);
}

// The region is partly moved already, for an earlier file range.
static void share_remapped_memory(int rank, int size, void *mailbox)
{
    (void)size;
    struct shmwin_file_range *file_range = mailbox;
    char *memory = map_private(BYTES);
    if (rank == 0) {
        struct shmwin_file_range earlier = shmwin_remap_open(memory + MIB, MIB, false);
        *file_range = shmwin_remap_open(memory, BYTES, false);
        shmwin_remap_close(&earlier, true);
    }
    exchange(rank, memory, file_range);
}

static void peers_reach_remapped_memory(void **state)
{
    (void)state;
    run_pair(share_remapped_memory);
}

static void share_segment_memory(int rank, int size, void *mailbox)
{
    (void)size;
    struct shmwin_file_range *file_range = mailbox;
    if (rank == 0)
        assert_true(shmwin_file_create(BYTES + 100, &file_range->file) >= 0);
    team_barrier();
    struct shmwin_segment *segment = NULL;
    assert_int_equal(shmwin_segment_map(shmwin_file_open(file_range->file), file_range->file.id,
                                        BYTES + 100, 0, &segment),
                     0);
    team_barrier();
    if (rank == 0)
        *file_range = shmwin_range_in_segment(segment->base + 100, BYTES);
    exchange(rank, segment->base + 100, file_range);

    struct shmwin_file_range beyond = shmwin_range_in_segment(segment->base + 101, BYTES);
    assert_true(shmwin_range_is_private(&beyond));
    shmwin_segment_release(segment);
    struct shmwin_view view;
    assert_false(shmwin_view_open(file_range, NULL, &view));
    assert_int_equal(census_mappings(), 0);
}

static void peers_reach_a_segment_while_they_have_it(void **state)
{
    (void)state;
    run_pair(share_segment_memory);
}

static struct shmwin_handle make_file(size_t bytes)
{
    struct shmwin_handle file;
    assert_true(shmwin_file_create(bytes, &file) >= 0);
    return file;
}

static struct shmwin_view_keeper keeper;

static struct shmwin_view view_of(struct shmwin_handle file, size_t offset,
                                  struct shmwin_view_keeper *kept_by)
{
    struct shmwin_view view;
    assert_true(
        shmwin_view_open(&(struct shmwin_file_range){file, offset, 1000, 1008}, kept_by, &view));
    return view;
}

static void neighbours_share_a_mapping_that_goes_with_the_last(void)
{
    static struct shmwin_view views[10000];
    struct shmwin_handle file = make_file(MIB);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(views); i++) {
        views[i] = view_of(file, 8 * i, NULL);
        assert_ptr_equal(views[i].at, views[0].at + 8 * i);
    }
    assert_int_equal(census_descriptors(), 1);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(views); i++) {
        assert_true(i % 1000 || census_mappings() == 1);
        shmwin_view_close(&views[i]);
    }
    assert_int_equal(census_mappings(), 0);
}

// Once the file is closed, only a mapping that was kept can give a view.
static void a_keeper_soon_has_all_in_few_mappings(void)
{
    enum { RANGES = 3000 };
    struct shmwin_handle file = make_file(RANGES * (8 * MIB));
    struct shmwin_view held = view_of(file, 0, &keeper);
    held.at[0] = 42;
    for (size_t i = 0; i < 3 * (size_t)RANGES; i++) {
        if (i == 2 * (size_t)RANGES)
            close(file.fd);
        struct shmwin_view view = view_of(file, i % RANGES * 8 * MIB, &keeper);
        shmwin_view_close(&view);
    }
    assert_in_range(census_mappings(), 1, 14);
    shmwin_view_keeper_clear(&keeper);
    assert_int_equal(census_mappings(), 1);
    assert_int_equal(held.at[0], 42);
}

static void many_views_of_a_file_take_few_mappings(void)
{
    static struct shmwin_view views[1000];
    struct shmwin_handle file = make_file(SHMWIN_COUNT_OF(views) * 8 * MIB);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(views); i++) {
        views[i] = view_of(file, i * 8 * MIB, NULL);
        memcpy(views[i].at, &i, sizeof i);
    }
    assert_in_range(census_mappings(), 1, 12);
    for (size_t i = 0, stored; i < SHMWIN_COUNT_OF(views); i++) {
        assert_int_equal(pread(file.fd, &stored, sizeof stored, (off_t)(i * 8 * MIB)), sizeof i);
        assert_int_equal(stored, i);
        shmwin_view_close(&views[i]);
    }
    assert_int_equal(census_mappings(), 0);
}

static void views_take_a_small_part_of_an_address_space_limit(void)
{
    const size_t limit = (size_t)1 << 47; // above what a sanitizer needs
    struct shmwin_file_range file_range = {make_file(limit), 0, 0, limit / 8 + MIB};
    set_limit(RLIMIT_AS, limit);
    if (set_limit(RLIMIT_AS, limit) != limit)
        return; // qemu-user keeps the limit to itself
    struct shmwin_view view;
    assert_false(shmwin_view_open(&file_range, NULL, &view));
    file_range.end = MIB;
    assert_true(shmwin_view_open(&file_range, NULL, &view));
}

static void ranges_out_of_reach_give_no_view(void)
{
    struct shmwin_view view;
    assert_false(shmwin_view_open(&(struct shmwin_file_range){0}, NULL, &view));
    shmwin_view_close(&view);

    struct shmwin_file_range file_range = {make_file(MIB), 0, 1000, 1008};
    file_range.file.id++;
    assert_false(shmwin_view_open(&file_range, NULL, &view));
    file_range.file.id--;
    file_range.end = (size_t)1 << 60;
    assert_false(shmwin_view_open(&file_range, NULL, &view));
    assert_null(view.at);
    assert_int_equal(census_descriptors(), 1);
    assert_int_equal(census_mappings(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peers_reach_pool_memory),
        cmocka_unit_test(peers_reach_remapped_memory),
        cmocka_unit_test(peers_reach_a_segment_while_they_have_it),
        IN_NEW_PROCESS(neighbours_share_a_mapping_that_goes_with_the_last),
        IN_NEW_PROCESS(a_keeper_soon_has_all_in_few_mappings),
        IN_NEW_PROCESS(many_views_of_a_file_take_few_mappings),
        IN_NEW_PROCESS(views_take_a_small_part_of_an_address_space_limit),
        IN_NEW_PROCESS(ranges_out_of_reach_give_no_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
