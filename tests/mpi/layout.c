// Where the memory of shared and allocated windows lies, and what MPI_Win_shared_query says of it.
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "tests/mpi/support/suite.h"

static const struct style {
    const char *name;
    int (*allocate)(MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *);
    const char *hints;
    bool is_contiguous, nulls_empty_ranks;
} styles[] = {
    {"contiguous", MPI_Win_allocate_shared, NULL, true, false},
    {"noncontig refused", MPI_Win_allocate_shared, "alloc_shared_noncontig=false", true, false},
    {"null bases", MPI_Win_allocate_shared, "shmwin_zero_size_base=null", true, true},
    {"noncontig", MPI_Win_allocate_shared, "alloc_shared_noncontig=true", false, true},
    {"allocate", MPI_Win_allocate, NULL, false, true},
};

enum sizing { ODD, EVEN_RANKS_EMPTY, ODD_RANKS_EMPTY, ONLY_LAST, ALL_EMPTY, PAGES, SIZINGS };

static MPI_Aint size_of(enum sizing sizing, int rank)
{
    const bool is_empty[SIZINGS] = {[EVEN_RANKS_EMPTY] = rank % 2 == 0,
                                    [ODD_RANKS_EMPTY] = rank % 2 == 1,
                                    [ONLY_LAST] = rank < world.size - 1,
                                    [ALL_EMPTY] = true};
    if (sizing == PAGES)
        return (MPI_Aint)getpagesize() * (rank + 1) + rank % 3 - 1;
    return is_empty[sizing] ? 0 : 13 + 7 * rank;
}

static int unit_of(int rank)
{
    return 1 + rank % 5;
}

struct piece {
    char *base;
    MPI_Aint size;
    int unit;
};

static struct piece query(MPI_Win win, int rank)
{
    struct piece piece = {(char *)&piece, -1, -1};
    MPI_Win_shared_query(win, rank, &piece.size, &piece.unit, &piece.base);
    return piece;
}

static void check_addresses(const struct style *style, enum sizing sizing, MPI_Win win)
{
    int first = 0;
    while (first < world.size && size_of(sizing, first) == 0)
        first++;
    struct piece lowest = query(win, MPI_PROC_NULL);
    CHECK_EQUAL(lowest.size, first < world.size ? size_of(sizing, first) : 0);
    CHECK(lowest.base == (first < world.size ? query(win, first).base : NULL));
    CHECK(first == world.size || lowest.unit == unit_of(first));
    CHECK_EQUAL((uintptr_t)lowest.base % alignof(max_align_t), 0);

    uintptr_t running = (uintptr_t)lowest.base;
    for (int rank = 0; rank < world.size; rank++) {
        struct piece piece = query(win, rank);
        CHECK_EQUAL(piece.size, size_of(sizing, rank));
        CHECK_EQUAL(piece.unit, unit_of(rank));
        if (piece.size == 0 && style->nulls_empty_ranks)
            CHECK(piece.base == NULL);
        else if (style->is_contiguous)
            CHECK_EQUAL((uintptr_t)piece.base, running);
        else
            CHECK(piece.base && (uintptr_t)piece.base % (uintptr_t)getpagesize() == 0);
        running += (uintptr_t)piece.size;
    }
}

// Owners store, all load; then each rank puts into the last unit of the next one.
static void check_contents(enum sizing sizing, MPI_Win win)
{
    struct piece own = query(win, world.rank), next = query(win, world.next);
    if (own.size > 0)
        memset(own.base, world.rank + 1, (size_t)own.size);
    MPI_Win_fence(0, win);
    for (int rank = 0; rank < world.size; rank++)
        CHECK_FILLED(query(win, rank).base, (unsigned char)(rank + 1),
                     (size_t)size_of(sizing, rank));
    MPI_Win_fence(0, win);
    if (next.size > 0)
        MPI_Put("!", 1, MPI_CHAR, world.next, (next.size - 1) / next.unit, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    for (MPI_Aint i = 0; i < own.size; i++)
        CHECK_EQUAL(own.base[i], i == (own.size - 1) / own.unit * own.unit ? '!' : world.rank + 1);
}

static MPI_Win allocate(const struct style *style, MPI_Aint size, const char *alignment,
                        char **base)
{
    MPI_Win win;
    MPI_Info info = hints_create(style->hints);
    if (alignment)
        MPI_Info_set(info, "mpi_minimum_memory_alignment", alignment);
    *base = (char *)base;
    style->allocate(size, unit_of(world.rank), info, MPI_COMM_WORLD, base, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    return win;
}

static void every_style_with_every_sizing(void)
{
    for (const struct style *style = styles; style < styles + COUNT_OF(styles); style++)
        for (enum sizing sizing = 0; sizing < SIZINGS; sizing++) {
            check_detail("%s, sizing %d", style->name, sizing);
            char *base, *attribute;
            MPI_Win win = allocate(style, size_of(sizing, world.rank), NULL, &base);
            MPI_Win_get_attr(win, MPI_WIN_BASE, &attribute, &(int){0});
            CHECK(attribute == base && query(win, world.rank).base == base);
            check_addresses(style, sizing, win);
            check_contents(sizing, win);
            MPI_Win_free(&win);
        }
}

// The bug that osc/sm has had: subscribing to the hint replaces it with the default.
static void noncontig_gives_empty_ranks_null(void)
{
    bool has_memory = world.rank % 3 == 0;
    int *own, sent = world.rank + 1;
    MPI_Win win;
    MPI_Info info = hints_create("alloc_shared_noncontig=true");
    MPI_Win_allocate_shared(has_memory ? world.size * (MPI_Aint)sizeof *own : 0, sizeof *own, info,
                            MPI_COMM_WORLD, &own, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    CHECK((own != NULL) == has_memory);
    MPI_Win_fence(0, win);
    for (int rank = 0; rank < world.size; rank++) {
        CHECK((query(win, rank).base != NULL) == (rank % 3 == 0));
        if (rank % 3 == 0)
            MPI_Put(&sent, 1, MPI_INT, rank, world.rank, 1, MPI_INT, win);
    }
    MPI_Win_fence(0, win);
    for (int rank = 0; own && rank < world.size; rank++)
        CHECK_EQUAL(own[rank], rank + 1);
    MPI_Win_free(&win);
}

// Only the last rank asks for the large alignment. It must hold in every process's mapping.
static void largest_alignment_holds(void)
{
    static const struct {
        const char *text;
        uintptr_t bytes;
    } alignments[] = {{"1", 16}, {"256", 256}, {" 65536 ", 65536}, {"4194304", 4194304}};
    for (const struct style *style = styles; style < styles + COUNT_OF(styles); style++)
        for (int i = 0; i < COUNT_OF(alignments); i++) {
            check_detail("%s, alignment %s", style->name, alignments[i].text);
            enum sizing sizing = i % 2 ? ODD : EVEN_RANKS_EMPTY;
            char *base;
            MPI_Win win = allocate(style, size_of(sizing, world.rank),
                                   world.next == 0 ? alignments[i].text : "8", &base);
            CHECK_EQUAL((uintptr_t)query(win, MPI_PROC_NULL).base % alignments[i].bytes, 0);
            for (int rank = 0; !style->is_contiguous && rank < world.size; rank++)
                CHECK_EQUAL((uintptr_t)query(win, rank).base % alignments[i].bytes, 0);
            check_addresses(style, sizing, win);
            check_contents(sizing, win);
            MPI_Win_free(&win);
        }
}

static void check_agreement(const char *own_hints, const struct style *outcome)
{
    char *base;
    const struct style asked = {.allocate = MPI_Win_allocate_shared, .hints = own_hints};
    MPI_Win win = allocate(&asked, size_of(ODD_RANKS_EMPTY, world.rank), NULL, &base);
    CHECK_HINT(win, "alloc_shared_noncontig", "false");
    check_addresses(outcome, ODD_RANKS_EMPTY, win);
    check_contents(ODD_RANKS_EMPTY, win);
    MPI_Win_free(&win);
}

// Gaps need everyone's consent. In the other hints rank 0 decides.
static void ranks_that_disagree_get_one_layout(void)
{
    const struct style plain = {.is_contiguous = true};
    const struct style nulled = {.is_contiguous = true, .nulls_empty_ranks = true};
    check_agreement(world.rank == 0 ? NULL : "alloc_shared_noncontig=true", &plain);
    check_agreement(world.next == 0 ? NULL : "alloc_shared_noncontig=true", &plain);
    check_agreement(world.rank == 0 ? NULL : "shmwin_zero_size_base=null", &plain);
    check_agreement(world.rank == 0 ? "shmwin_zero_size_base=null" : NULL, &nulled);
}

// Programs address a whole contiguous window through one rank, even through an empty one.
static void contiguous_window_is_one_range(void)
{
    int *own, sent = world.rank + 1, got = 0;
    MPI_Win win;
    MPI_Win_allocate_shared(world.rank == 0 ? 0 : sizeof *own, sizeof *own, MPI_INFO_NULL,
                            MPI_COMM_WORLD, &own, &win);
    CHECK_SERVED(win);
    MPI_Win_fence(0, win);
    if (world.rank > 0)
        MPI_Put(&sent, 1, MPI_INT, 0, world.rank - 1, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Get(&got, 1, MPI_INT, 1, world.size - 2, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(world.rank == 0 || *own == sent);
    CHECK_EQUAL(got, world.size);
    MPI_Win_free(&win);
}

static void placement_and_huge_pages_change_no_layout(void)
{
    static const char *const hints[] = {
        "shmwin_placement=first_touch;shmwin_huge_pages=true",
        "shmwin_placement=local;shmwin_huge_pages=auto",
        "shmwin_placement=interleave;shmwin_huge_pages=false",
    };
    const MPI_Aint size = (3 << 20) + 5;
    for (int i = 0; i < 2 * COUNT_OF(hints); i++) {
        const struct style style = {.allocate = i % 2 ? MPI_Win_allocate : MPI_Win_allocate_shared,
                                    .hints = hints[i / 2]};
        char *base;
        MPI_Win win = allocate(&style, size, NULL, &base);
        memset(base, world.rank + 1, (size_t)size);
        MPI_Win_fence(0, win);
        struct piece next = query(win, world.next);
        CHECK_EQUAL(next.size, size);
        CHECK(i % 2 || next.base == base + (world.next - world.rank) * size);
        CHECK_FILLED(next.base, (unsigned char)(world.next + 1), (size_t)size);
        MPI_Win_free(&win);
    }
}

// A small overrun must stay inside the window's own mapping, and hit none of its state.
static void data_has_a_page_to_spare_on_either_side(void)
{
    enum { WINDOWS = 3 };
    size_t page = (size_t)getpagesize();
    for (const struct style *style = styles; style < styles + COUNT_OF(styles); style++) {
        check_detail("%s", style->name);
        MPI_Win wins[WINDOWS];
        char *bases[WINDOWS];
        for (int i = 0; i < WINDOWS; i++)
            wins[i] = allocate(style, (MPI_Aint)page, NULL, &bases[i]);
        for (int i = 0; i < WINDOWS && (world.rank == 0 || world.next == 0); i++) {
            char *spare = world.rank == 0 ? bases[i] - page : bases[i] + page;
            CHECK_FILLED(spare, 0, page);
            memset(spare, 0xff, page);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < WINDOWS; i++) {
            MPI_Win_fence(0, wins[i]);
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, 0, wins[i]);
            MPI_Win_unlock(world.next, wins[i]);
            CHECK_FILLED(bases[i], 0, page);
            MPI_Win_free(&wins[i]);
        }
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(every_style_with_every_sizing);
    RUN(noncontig_gives_empty_ranks_null);
    RUN(largest_alignment_holds);
    RUN(placement_and_huge_pages_change_no_layout);
    if (world.size >= 2) {
        RUN(ranks_that_disagree_get_one_layout);
        RUN(contiguous_window_is_one_range);
        RUN(data_has_a_page_to_spare_on_either_side);
    }
    return suite_finish();
}
