#include "osc_sm/tools/command/advice.h"

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/tools/command/page_advice.h"
#include "osc_sm/tools/command/text.h"

#include <stdlib.h>

enum {
    TINY_BYTES = 64,
    SMALL_BYTES = 1024,
    LEAST_BATCH = 4,
    MANY_CALLS = 10000,
    MANY_WINDOWS = 10,
    // The cost of remapping a window's pages and moving them back, with a wide margin.
    REMAP_NS = 2 * 1000 * 1000,
    REMAP_NS_PER_BYTE = 8,
};

// The calls on one window that are of some kinds.
struct share {
    uint64_t calls, ns, queued_calls, queued_ns, waited_ns;
    const struct shmwin_call_total *top; // the costliest
};

static const unsigned OPERATIONS = 1 << SHMWIN_ROW_MOVE | 1 << SHMWIN_ROW_UPDATE;

static void add_to_share(struct share *share, const struct shmwin_call_total *call)
{
    share->top = share->top ? share->top : call;
    share->calls += call->sum.calls;
    share->ns += call->sum.ns;
    share->queued_calls += call->sum.queued_calls;
    share->queued_ns += call->sum.queued_ns;
    share->waited_ns += call->sum.waited_ns;
}

// `kinds` has a bit for each enum shmwin_row_kind.
static struct share share_of(const struct shmwin_totals *totals,
                             const struct shmwin_window_total *window, unsigned kinds)
{
    struct share share = {0};
    for (const struct shmwin_call_total *call = totals->calls;
         call < totals->calls + totals->call_count; call++)
        if (call->window == window && kinds >> call->sum.kind & 1)
            add_to_share(&share, call);
    return share;
}

static const char *title(const struct shmwin_window_total *window)
{
    return shmwin_window_title(window->sum.name, window->site);
}

static bool find_tiny(const struct shmwin_totals *totals, const struct shmwin_window_total *window,
                      struct shmwin_advice *advice)
{
    struct share moves = share_of(totals, window, 1 << SHMWIN_ROW_MOVE),
                 flushes = share_of(totals, window, 1 << SHMWIN_ROW_FLUSH);
    if (!moves.top || moves.top->sum.calls < MANY_CALLS ||
        shmwin_usual_bytes(&moves.top->sum) > TINY_BYTES || 2 * flushes.calls < moves.calls ||
        !shmwin_matters(totals, moves.ns + flushes.ns))
        return false;
    *advice = (struct shmwin_advice){
        "tiny_operations",
        moves.top->site,
        shmwin_text("many tiny operations: %s calls of %s move %s each, and are flushed one by one",
                    shmwin_text_count((double)moves.top->sum.calls), moves.top->sum.call,
                    shmwin_text_bytes((double)shmwin_usual_bytes(&moves.top->sum))),
        "move many elements with one call, or flush once after many calls",
        "no buffer may be reused, and no result read, before that flush",
        SHMWIN_NOBODY,
        moves.ns + flushes.ns};
    return true;
}

static bool find_contention(const struct shmwin_totals *totals,
                            const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    struct share locks = share_of(totals, window, 1 << SHMWIN_ROW_LOCK);
    if (!locks.top || locks.top->culprit < 0 || !shmwin_matters(totals, locks.waited_ns))
        return false;
    *advice = (struct shmwin_advice){
        "contended_lock",
        locks.top->site,
        shmwin_text("a contended lock in the window %s, mostly held by rank %d", title(window),
                    locks.top->culprit),
        "do less between lock and unlock, or use shared locks with accumulates",
        "a shared lock protects only single elements of accumulates",
        locks.top->culprit,
        locks.waited_ns};
    return true;
}

// Advice is given only if one rank causes most of the waiting. If the ranks are late in turn, that
// is noise which no rank can mend.
static bool find_lateness(const struct shmwin_totals *totals,
                          const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    struct share meetings =
        share_of(totals, window, 1 << SHMWIN_ROW_MEET | 1 << SHMWIN_ROW_COLLECTIVE);
    const struct shmwin_call_total *top = meetings.top;
    if (!top || top->culprit < 0 || !shmwin_matters(totals, meetings.waited_ns / 2) ||
        (top->culprit_ns * 6 < top->sum.waited_ns * 5 &&
         top->culprit_ns * window->ranks < top->sum.waited_ns * 3))
        return false;
    *advice = (struct shmwin_advice){
        "late_rank",
        top->site,
        shmwin_text("a late rank: in %s the others wait for rank %d", top->sum.call, top->culprit),
        shmwin_text("give rank %d less work before this call, or a core of its own", top->culprit),
        "none; no setting of shmwin shortens this wait",
        top->culprit,
        meetings.waited_ns};
    return true;
}

static bool find_churn(const struct shmwin_totals *totals, const struct shmwin_window_total *window,
                       struct shmwin_advice *advice)
{
    struct share life = share_of(totals, window, 1 << SHMWIN_ROW_LIFE);
    if (window->sum.opened < MANY_WINDOWS * window->ranks || !shmwin_matters(totals, life.ns))
        return false;
    *advice =
        (struct shmwin_advice){"window_per_step",
                               window->site,
                               shmwin_text("a window per step: each rank calls %s %lu times",
                                           window->sum.call, window->sum.opened / window->ranks),
                               "create the window once, and keep it",
                               "its memory stays in use, and keeps its contents from step to step",
                               SHMWIN_NOBODY,
                               life.ns};
    return true;
}

// The pool needs no change to a program that calls MPI_Alloc_mem already.
static void choose_shared_memory(const struct shmwin_window_total *window, uint64_t queued_ns,
                                 struct shmwin_advice *advice)
{
    static const char pool_risk[] =
        "the pool's blocks are shared memory, so fork, madvise and free() treat them differently";
    uint64_t remap_ns = window->sum.opened * REMAP_NS + window->sum.bytes * REMAP_NS_PER_BYTE;
    if (window->sum.is_from_alloc_mem) {
        advice->remedy = "its memory is from MPI_Alloc_mem, so set osc_shmwin_pool=true";
        advice->risk = pool_risk;
    } else if (queued_ns > remap_ns) {
        advice->remedy = "take its memory from MPI_Win_allocate, or set osc_shmwin_remap=true";
        advice->risk =
            "remapping loses data if a thread or a device writes the memory while it moves";
    } else {
        advice->remedy = "take its memory from MPI_Win_allocate, or from MPI_Alloc_mem with "
                         "osc_shmwin_pool=true; remapping would cost more than it saves";
        advice->risk = pool_risk;
    }
}

static bool find_detour(const struct shmwin_totals *totals,
                        const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    struct share all = share_of(totals, window, ~0U),
                 operations = share_of(totals, window, OPERATIONS);
    if (!operations.queued_calls || !shmwin_matters(totals, all.queued_ns))
        return false;
    *advice = (struct shmwin_advice){
        .cause = "missed_direct_route",
        .site = operations.top->site,
        .finding =
            shmwin_text("%s operations miss the direct route: the window %s is on private memory",
                        shmwin_text_count((double)operations.queued_calls), title(window)),
        .rank = SHMWIN_NOBODY,
        .ns = all.queued_ns};
    choose_shared_memory(window, all.queued_ns, advice);
    return true;
}

// The small operations on private memory that each wait for their target under the window's
// shmwin_defer. Large ones take their time in copying.
static struct share undeferred_of(const struct shmwin_totals *totals,
                                  const struct shmwin_window_total *window, bool with_fetches)
{
    struct share share = {0};
    for (const struct shmwin_call_total *call = totals->calls;
         call < totals->calls + totals->call_count; call++) {
        bool waits = call->sum.fetches ? with_fetches && window->sum.defer != SHMWIN_DEFER_ALL
                                       : window->sum.defer == SHMWIN_DEFER_NONE;
        if (call->window == window && OPERATIONS >> call->sum.kind & 1 && call->sum.queued_calls &&
            waits && shmwin_usual_bytes(&call->sum) <= SMALL_BYTES)
            add_to_share(&share, call);
    }
    return share;
}

// With deferring, a batch of operations waits once, at its flush or fence, instead of once per
// operation.
static bool find_undeferred(const struct shmwin_totals *totals,
                            const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    struct share writes = undeferred_of(totals, window, false),
                 all = undeferred_of(totals, window, true),
                 completions =
                     share_of(totals, window, 1 << SHMWIN_ROW_FLUSH | 1 << SHMWIN_ROW_MEET);
    bool needs_all = 2 * writes.queued_ns < all.queued_ns;
    const struct share *waiting = needs_all ? &all : &writes;
    if (!waiting->top || waiting->queued_calls < LEAST_BATCH * completions.calls ||
        !shmwin_matters(totals, waiting->queued_ns))
        return false;
    *advice = (struct shmwin_advice){
        "undeferred_operations",
        waiting->top->site,
        shmwin_text("%s small operations on private memory each wait for their target, though "
                    "they come in batches of about %lu",
                    shmwin_text_count((double)waiting->queued_calls),
                    waiting->queued_calls / shmwin_max(completions.calls, 1)),
        needs_all ? "set osc_shmwin_defer=all, or the window's info key shmwin_defer"
                  : "set osc_shmwin_defer=writes, or the window's info key shmwin_defer",
        "a program that omits a flush which MPI requires then reads old data",
        SHMWIN_NOBODY,
        waiting->queued_ns};
    return true;
}

static bool find_stranger(const struct shmwin_totals *totals,
                          const struct shmwin_window_total *window, struct shmwin_advice *advice)
{
    (void)totals;
    bool spans = window->sum.spans_nodes;
    if (window->sum.served >= window->sum.opened)
        return false;
    *advice = (struct shmwin_advice){
        "other_component",
        window->site,
        shmwin_text("another component serves the window of %s%s, so its calls are not counted",
                    window->sum.call, spans ? ", which spans nodes" : ""),
        spans ? "if ranks of one node exchange much, set osc_shmwin_span_nodes=true"
              : "run \"shmwin info\" with the same options, which says why",
        spans ? "that has been tried only over TCP" : "none",
        SHMWIN_NOBODY,
        0};
    return true;
}

static int by_cost(const void *left, const void *right)
{
    const struct shmwin_advice *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

size_t shmwin_advise(const struct shmwin_totals *totals,
                     struct shmwin_advice advice[SHMWIN_MOST_ADVICE])
{
    static shmwin_finder *const finders[] = {find_detour,
                                             find_undeferred,
                                             find_tiny,
                                             find_contention,
                                             find_lateness,
                                             find_churn,
                                             find_stranger,
                                             shmwin_find_small_pages,
                                             shmwin_find_one_toucher,
                                             shmwin_find_idle_pieces};
    size_t count = find_lateness(totals, &totals->no_window, advice);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(finders); i++)
        for (size_t window = 0; window < totals->window_count && count < SHMWIN_MOST_ADVICE;
             window++)
            count += finders[i](totals, &totals->windows[window], &advice[count]);
    qsort(advice, count, sizeof *advice, by_cost);
    return count;
}
