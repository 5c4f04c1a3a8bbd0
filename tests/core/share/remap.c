#include "shmem/share/remap.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/core/share/common.h"

#define PAGE ((size_t)getpagesize())

enum { LARGEST_PAGE = 1 << 16 };

static struct shmwin_file_range open_shared(const char *base, size_t bytes)
{
    struct shmwin_file_range file_range = shmwin_remap_open(base, bytes, false);
    assert_false(shmwin_range_is_private(&file_range));
    return file_range;
}

static void assert_refused(const void *base, size_t bytes)
{
    struct shmwin_file_range file_range = shmwin_remap_open(base, bytes, false);
    assert_true(shmwin_range_is_private(&file_range));
    shmwin_remap_close(&file_range, true);
}

static void assert_nothing_left(void)
{
    assert_int_equal(census_mappings(), 0);
    assert_int_equal(census_file_bytes(), 0);
    shmwin_remap_trim();
    assert_int_equal(census_descriptors(), 0);
}

static void whole_pages_move_and_come_back(void)
{
    size_t bytes = 35 * MIB;
    char *memory = map_private(bytes);
    for (size_t at = 0; at < bytes; at += sizeof at)
        memcpy(memory + at, &at, sizeof at);

    struct shmwin_file_range file_range = open_shared(memory + 1, bytes - 2);
    assert_int_equal(file_range.start, (uintptr_t)memory + PAGE);
    assert_int_equal(file_range.end, (uintptr_t)memory + bytes - PAGE);
    assert_false(census_is_shared(memory) || census_is_shared(memory + bytes - 1));
    assert_int_equal(census_mappings(), 1);
    for (size_t at = 0; at < bytes; at += sizeof at)
        *(size_t *)(memory + at) += 1;

    shmwin_remap_close(&file_range, true);
    assert_nothing_left();
    size_t wrong = 0;
    for (size_t at = 0; at < bytes; at += sizeof at)
        wrong += *(size_t *)(memory + at) != at + 1;
    assert_int_equal(wrong, 0);

    // Only private memory forgets its contents on this advice.
    assert_int_equal(madvise(memory, bytes, MADV_DONTNEED), 0);
    assert_int_equal(memory[MIB], 0);
}

static void heap_and_zeroed_static_memory_move(void)
{
    static char room[4 * LARGEST_PAGE];
    size_t bytes = 3 * PAGE;
    char *heap = malloc(bytes);
    char *regions[] = {heap, room + LARGEST_PAGE};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(regions); i++) {
        struct shmwin_file_range file_range = open_shared(memset(regions[i], 7, bytes), bytes);
        assert_true(census_is_shared(regions[i] + PAGE));
        shmwin_remap_close(&file_range, true);
        assert_true(is_filled(regions[i], 7, bytes));
    }
    free(heap);
    assert_nothing_left();
}

static size_t resident_bytes(char *memory, size_t bytes)
{
    unsigned char *pages = (unsigned char *)map_private(bytes / PAGE);
    assert_int_equal(mincore(memory, bytes, pages), 0);
    size_t resident = 0;
    for (size_t i = 0; i < bytes / PAGE; i++)
        resident += pages[i] & 1 ? PAGE : 0;
    return resident;
}

static void untouched_pages_stay_so(void)
{
    size_t bytes = 2048 * MIB;
    char *memory = map_private(bytes);
    memory[0] = 1;
    memory[bytes - 1] = 2;
    struct shmwin_file_range file_range = open_shared(memory, bytes);
    memory[700 * MIB] = 3;
    assert_in_range(census_file_bytes(), 1, 8 * MIB);
    shmwin_remap_close(&file_range, true);
    assert_in_range(resident_bytes(memory, bytes), 1, 8 * MIB);
    assert_true(memory[0] == 1 && memory[bytes - 1] == 2 && memory[700 * MIB] == 3);
}

static void overlapping_places_hold_their_pages(void)
{
    enum { PAGES = 24, PLACES = 5 };
    struct shmwin_file_range file_ranges[PLACES] = {0};
    char *memory = memset(map_private(PAGES * PAGE), 0, PAGES * PAGE);
    struct rng rng = {3};
    for (int step = 0; step < 120; step++) {
        struct shmwin_file_range *file_range = &file_ranges[rng_below(&rng, PLACES)];
        size_t first = rng_below(&rng, PAGES);
        shmwin_remap_close(file_range, true);
        *file_range =
            open_shared(memory + first * PAGE, (1 + rng_below(&rng, PAGES - first)) * PAGE);
        for (char *page = memory; page < memory + PAGES * PAGE; page += PAGE) {
            bool held = false;
            for (int i = 0; i < PLACES; i++)
                held |=
                    file_ranges[i].start <= (uintptr_t)page && (uintptr_t)page < file_ranges[i].end;
            assert_int_equal(census_is_shared(page), held);
        }
        assert_true(is_filled(memory, step, PAGES * PAGE));
        memset(memory, step + 1, PAGES * PAGE);
    }
    for (int i = 0; i < PLACES; i++)
        shmwin_remap_close(&file_ranges[i], true);
    assert_nothing_left();
}

static void a_place_of_another_file_closes_nothing(void)
{
    char *memory = map_private(PAGE);
    struct shmwin_file_range file_range = open_shared(memory, PAGE);
    file_range.file.id++;
    shmwin_remap_close(&file_range, true);
    assert_true(census_is_shared(memory));
}

static void *refuse_foreign_stack(void *room)
{
    assert_refused(room, 2 * PAGE);
    return NULL;
}

static void *refuse_this_stack(void *unused)
{
    char room[2 * LARGEST_PAGE];
    // A sanitizer may keep `room` elsewhere, but the frame is on the stack.
    char *frame = __builtin_frame_address(0);
    char *below = frame - sizeof room;
    assert_refused(below, 2 * PAGE);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, refuse_foreign_stack, below), 0);
    pthread_join(thread, NULL);
    assert_true(is_filled(memset(room, 1, sizeof room), 1, sizeof room));
    return unused;
}

static void stacks_never_move(void)
{
    refuse_this_stack(NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, refuse_this_stack, NULL), 0);
    pthread_join(thread, NULL);
    assert_nothing_left();
}

static void one_unfit_page_keeps_the_region_private(void)
{
    int file = memfd_create("data", 0);
    assert_int_equal(ftruncate(file, (off_t)PAGE), 0);
    const struct {
        int access, flags, fd;
    } unfit[] = {
        {PROT_READ | PROT_WRITE, MAP_PRIVATE, file},
        {PROT_READ | PROT_WRITE, MAP_SHARED, file},
        {PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1},
        {PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1},
    };
    char *memory = memset(map_private(4 * PAGE), 9, 4 * PAGE);
    char *third = memory + 2 * PAGE;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(unfit); i++) {
        assert_ptr_equal(
            mmap(third, PAGE, unfit[i].access, unfit[i].flags | MAP_FIXED, unfit[i].fd, 0), third);
        assert_refused(memory, 4 * PAGE);
        assert_nothing_left();
    }
    assert_int_equal(munmap(third, PAGE), 0);
    assert_refused(memory, 4 * PAGE);
    assert_refused(memory + 1, 2 * PAGE - 2);
    assert_true(is_filled(memory, 9, 2 * PAGE));
    assert_nothing_left();
}

static void limits_keep_the_region_private(void)
{
    char *memory = memset(map_private(2 * PAGE), 9, 2 * PAGE);
    struct shmwin_file_range first = open_shared(memory, PAGE);
    const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(resources); i++) {
        rlim_t usual = set_limit(resources[i], 0);
        struct shmwin_file_range second = shmwin_remap_open(memory + PAGE, PAGE, false);
        set_limit(resources[i], usual);
        assert_true(shmwin_range_is_private(&second));
    }
    for (int i = 1; i < SHMWIN_REMAP_MOST; i++)
        open_shared(memory, PAGE);
    assert_refused(memory + PAGE, PAGE);
    shmwin_remap_close(&first, true);
    open_shared(memory + PAGE, PAGE);
    assert_true(is_filled(memory, 9, 2 * PAGE));
}

static void a_crowded_address_space_gets_no_more_mappings(void)
{
    enum { PAGES = 20000 };
    char *memory = map_private((PAGES + 1) * PAGE);
    char *last = memory + PAGES * PAGE;
    struct shmwin_file_range file_range = open_shared(last, PAGE);
    for (char *page = memory; page < last; page += 2 * PAGE)
        assert_int_equal(mprotect(page, PAGE, PROT_READ), 0);
    shmwin_remap_close(&file_range, true);
    assert_refused(last, PAGE);
    assert_nothing_left();
}

static void replace_by_new_memory(char *memory, size_t bytes)
{
    assert_ptr_equal(
        mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
        memory);
}

static void memory_freed_before_its_place_is_left_alone(void)
{
    char *memory = memset(map_private(2 * PAGE), 1, 2 * PAGE);
    struct shmwin_file_range stale = open_shared(memory, 2 * PAGE);
    replace_by_new_memory(memory, 2 * PAGE);
    memory[0] = 2;
    struct shmwin_file_range fresh = open_shared(memory, 2 * PAGE);
    assert_true(census_is_shared(memory) && memory[0] == 2 && memory[PAGE] == 0);
    shmwin_remap_close(&fresh, true);

    replace_by_new_memory(memory, 2 * PAGE);
    memory[0] = 3;
    shmwin_remap_close(&stale, true);
    assert_true(memory[0] == 3 && memory[PAGE] == 0);
    assert_nothing_left();
}

static atomic_bool moving = true;

// ThreadSanitizer takes every change of a mapping for a write.
__attribute__((no_sanitize("thread"))) static void *read_while_moving(void *memory)
{
    uintptr_t wrong = 0;
    while (moving)
        wrong += ((volatile char *)memory)[MIB / 2] != 5;
    return (void *)wrong;
}

static void a_reader_never_sees_a_move(void)
{
    char *memory = memset(map_private(MIB), 5, MIB);
    struct shmwin_file_range file_range = open_shared(memory, MIB);
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_while_moving, memory), 0);
    for (int round = 0; round < 50; round++) {
        shmwin_remap_close(&file_range, true);
        file_range = open_shared(memory, MIB);
    }
    moving = false;
    void *wrong = NULL;
    pthread_join(reader, &wrong);
    assert_null(wrong);
}

static void assert_private(char *memory)
{
    assert_false(census_is_shared(memory));
}

static void a_forked_child_has_its_own_copy(void)
{
    char *memory = map_private(MIB);
    struct shmwin_file_range all = open_shared(memory, MIB);
    struct shmwin_file_range half = open_shared(memory, MIB / 2);
    assert_fork_separates(memory, MIB, assert_private);
    shmwin_remap_close(&all, true);
    shmwin_remap_close(&half, true);
    assert_nothing_left();
}

#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
#define HAS_LIBC_HEAP

// Reads memory that `free` has taken back, which the compiler would not let a load do.
static void peek(char *to, const struct shmwin_file_range *range)
{
    int memory = open("/proc/self/mem", O_RDONLY);
    size_t bytes = range->end - range->start;
    assert_int_equal(pread(memory, to, bytes, (off_t)range->start), bytes);
    close(memory);
}

// Whatever the child allocated before it had its own copy would land in the parent's heap.
static void a_forked_child_leaves_the_parents_heap_alone(void)
{
    enum { BYTES = 100 << 10, FILLERS = 4096 };
    static char before[BYTES], after[BYTES];
    static void *volatile held[FILLERS + 2];
    char *block = calloc(1, BYTES);
    held[FILLERS] = malloc(BYTES); // keeps the block from joining the heap's end
    struct shmwin_file_range range = open_shared(block, BYTES);
    for (size_t i = 0; i < FILLERS; i++) // uses up the free chunks of all small sizes
        held[i] = malloc(1 + i % 128 * 16);
    free(block);
    held[FILLERS + 1] = malloc(BYTES / 4); // the next allocation comes from the shared pages

    peek(before, &range);
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    peek(after, &range);
    assert_memory_equal(before, after, BYTES);
    shmwin_remap_close(&range, true);
    for (size_t i = 0; i < FILLERS + 2; i++)
        free(held[i]);
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_PROCESS(whole_pages_move_and_come_back),
        IN_NEW_PROCESS(heap_and_zeroed_static_memory_move),
        IN_NEW_PROCESS(untouched_pages_stay_so),
        IN_NEW_PROCESS(overlapping_places_hold_their_pages),
        IN_NEW_PROCESS(a_place_of_another_file_closes_nothing),
        IN_NEW_PROCESS(stacks_never_move),
        IN_NEW_PROCESS(one_unfit_page_keeps_the_region_private),
        IN_NEW_PROCESS(limits_keep_the_region_private),
        IN_NEW_PROCESS(a_crowded_address_space_gets_no_more_mappings),
        IN_NEW_PROCESS(memory_freed_before_its_place_is_left_alone),
        IN_NEW_PROCESS(a_reader_never_sees_a_move),
        IN_NEW_PROCESS(a_forked_child_has_its_own_copy),
#ifdef HAS_LIBC_HEAP
        IN_NEW_PROCESS(a_forked_child_leaves_the_parents_heap_alone),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
