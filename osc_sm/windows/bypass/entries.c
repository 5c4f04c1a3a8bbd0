#include "osc_sm/windows/bypass/entries.h"

#include "osc_sm/windows/bypass/calls.h"
#include "osc_sm/windows/preload/link.h"
#include "osc_sm/windows/rma/basic.h"
#include "osc_sm/windows/rma/rma.h"
#include "osc_sm/windows/rma/word.h"
#include "osc_sm/windows/sync/flush.h"
#include "osc_sm/windows/sync/sync.h"
#include "osc_sm/windows/window/window.h"

#define INDEX(name, ...) CALL_##name,
enum { SHMWIN_BYPASS_CALLS(INDEX) CALLS };

static shmwin_any_function *next[CALLS];

// Open MPI's own function. The library stores `next` before the jump's slot, but the jump loads the
// slot without ordering, so this fence supplies the acquire.
#define BINDING(name) \
    (atomic_thread_fence(memory_order_acquire), (__typeof__(&PMPI_##name))next[CALL_##name])

// Whether the host would call `function` of ours; a layer, or another component, has its own.
#define LEADS_TO(win, slot, function) \
    SHMWIN_LIKELY((win) && shmwin_host_module_of(win) && \
                  shmwin_host_module_of(win)->SHMWIN_SLOT(slot) == (function))

SHMWIN_INLINE struct shmwin_hot *hot_of(MPI_Win win)
{
    return &shmwin_window_of(win)->hot;
}

// What the bindings check, and the small paths do not.
SHMWIN_INLINE bool is_sound(MPI_Win win, MPI_Datatype type, int rank, MPI_Aint disp)
{
    return SHMWIN_LIKELY(type && (unsigned)rank < (unsigned)hot_of(win)->ranks && disp >= 0);
}

#define MOVE_PARAMETERS \
    int count, MPI_Datatype type, int rank, MPI_Aint disp, int target_count, \
        MPI_Datatype target_type, MPI_Win win
#define MOVE_ARGUMENTS address, count, type, rank, disp, target_count, target_type, win

SHMWIN_INLINE MPI_Win win_of(const struct shmwin_target *target)
{
    return shmwin_window_around(target->hot)->win;
}

// The fallbacks to the bindings take few enough arguments to fit in registers, so that an entry
// needs no stack frame.
SHMWIN_NOINLINE static int move_by_binding(void *address, int count, MPI_Datatype type,
                                           const struct shmwin_target *target, MPI_Aint disp,
                                           bool puts)
{
    int rank = shmwin_rank_of(target);
    return puts ? BINDING(Put)(address, count, type, rank, disp, count, type, win_of(target))
                : BINDING(Get)(address, count, type, rank, disp, count, type, win_of(target));
}

// The binding gets a call of 0 bytes, whose type may be MPI_DATATYPE_NULL, and one with a negative
// count, which shows as a huge size.
SHMWIN_INLINE int move(bool puts, void *near, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                       MPI_Win win)
{
    const struct shmwin_target *target = shmwin_target_of(hot_of(win), rank);
    size_t bytes;
    char *far;
    if (SHMWIN_UNLIKELY(!shmwin_datatype_is_basic(type)) ||
        !shmwin_find_basic(hot_of(win), target, (shmwin_count)count, type, disp, &bytes, &far) ||
        (SHMWIN_UNLIKELY(bytes != 8) && bytes - 1 >= SHMWIN_TOO_LARGE - 1))
        return move_by_binding(near, count, type, target, disp, puts);
    return shmwin_copy_basic(puts ? far : near, puts ? near : far, bytes);
}

static int on_Put(const void *address, MOVE_PARAMETERS)
{
    if (SHMWIN_LIKELY(type == target_type && count == target_count) &&
        LEADS_TO(win, put, shmwin_put) && is_sound(win, type, rank, disp))
        return move(true, (void *)address, count, type, rank, disp, win);
    return BINDING(Put)(MOVE_ARGUMENTS);
}

static int on_Get(void *address, MOVE_PARAMETERS)
{
    if (SHMWIN_LIKELY(type == target_type && count == target_count) &&
        LEADS_TO(win, get, shmwin_get) && is_sound(win, type, rank, disp))
        return move(false, address, count, type, rank, disp, win);
    return BINDING(Get)(MOVE_ARGUMENTS);
}

SHMWIN_NOINLINE static int accumulate_by_binding(SHMWIN_WORD_PARAMETERS)
{
    (void)result;
    return BINDING(Accumulate)(origin, 1, type, shmwin_rank_of(target), disp, 1, type, op,
                               win_of(target));
}

static int on_Accumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                         int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    if (LEADS_TO(win, accumulate, shmwin_accumulate) &&
        SHMWIN_LIKELY(count == 1 && target_count == 1 && type == target_type) &&
        is_sound(win, type, rank, disp))
        return shmwin_word_or(accumulate_by_binding, hot_of(win), origin, NULL, type,
                              shmwin_target_of(hot_of(win), rank), disp, op);
    return BINDING(Accumulate)(origin, count, type, rank, disp, target_count, target_type, op, win);
}

SHMWIN_NOINLINE static int fetch_by_binding(SHMWIN_WORD_PARAMETERS)
{
    return BINDING(Fetch_and_op)(origin, result, type, shmwin_rank_of(target), disp, op,
                                 win_of(target));
}

static int on_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank,
                           MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    if (LEADS_TO(win, fetch_and_op, shmwin_fetch_and_op) && SHMWIN_LIKELY(result) &&
        is_sound(win, type, rank, disp))
        return shmwin_word_or(fetch_by_binding, hot_of(win), origin, result, type,
                              shmwin_target_of(hot_of(win), rank), disp, op);
    return BINDING(Fetch_and_op)(origin, result, type, rank, disp, op, win);
}

SHMWIN_NOINLINE static int swap_by_binding(SHMWIN_SWAP_PARAMETERS)
{
    return BINDING(Compare_and_swap)(origin, compare, result, type, shmwin_rank_of(target), disp,
                                     win_of(target));
}

static int on_Compare_and_swap(const void *origin, const void *compare, void *result,
                               MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win)
{
    if (LEADS_TO(win, compare_and_swap, shmwin_compare_and_swap) && is_sound(win, type, rank, disp))
        return shmwin_swap_or(swap_by_binding, hot_of(win), origin, compare, result, type,
                              shmwin_target_of(hot_of(win), rank), disp);
    return BINDING(Compare_and_swap)(origin, compare, result, type, rank, disp, win);
}

static int on_Win_flush(int rank, MPI_Win win)
{
    if (LEADS_TO(win, flush, shmwin_win_flush) && shmwin_flush_is_small(hot_of(win), rank))
        return shmwin_end_flush(hot_of(win), false);
    return BINDING(Win_flush)(rank, win);
}

static int on_Win_flush_local(int rank, MPI_Win win)
{
    if (LEADS_TO(win, flush_local, shmwin_win_flush_local) &&
        shmwin_flush_is_small(hot_of(win), rank))
        return shmwin_end_flush(hot_of(win), true);
    return BINDING(Win_flush_local)(rank, win);
}

// If any target's flush is small, all have the direct route and some lock is held.
static int on_Win_flush_all(MPI_Win win)
{
    if (LEADS_TO(win, flush_all, shmwin_win_flush_all) && shmwin_flush_is_small(hot_of(win), 0))
        return shmwin_end_flush(hot_of(win), false);
    return BINDING(Win_flush_all)(win);
}

static int on_Win_flush_local_all(MPI_Win win)
{
    if (LEADS_TO(win, flush_local_all, shmwin_win_flush_local_all) &&
        shmwin_flush_is_small(hot_of(win), 0))
        return shmwin_end_flush(hot_of(win), true);
    return BINDING(Win_flush_local_all)(win);
}

static int on_Win_sync(MPI_Win win)
{
    return LEADS_TO(win, sync, shmwin_win_sync) ? shmwin_win_sync(win) : BINDING(Win_sync)(win);
}

void shmwin_bypass_start(void)
{
#define ENTRY(name, ...) (shmwin_any_function *)on_##name,
    static shmwin_any_function *const entries[] = {SHMWIN_BYPASS_CALLS(ENTRY)};
    static struct shmwin_link link = {SHMWIN_VERSION, CALLS, NULL, false, entries, next};
    link.in_host = shmwin_host_library();
    shmwin_link_connect("shmwin_bypass_connect", &link);
}

void shmwin_bypass_stop(void)
{
    shmwin_link_connect("shmwin_bypass_connect", NULL);
}
