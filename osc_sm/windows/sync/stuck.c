#include "osc_sm/windows/sync/stuck.h"

#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/windows/window/refusal.h"

#include <stdio.h>

enum {
    FRESH_NS = 5 * SHMWIN_TELL_NS,
    MOST_WINDOWS_TOLD = 256,
    LONGEST_CYCLE = 6,
    TEXT_BYTES = 160
};

#define NS_PER_SECOND UINT64_C(1000000000)

struct wait {
    struct shmwin_window *window;
    const char *call, *reason;
    int count, blockers[SHMWIN_MOST_BLOCKERS]; // the first of them
};

struct text {
    int length;
    char of[TEXT_BYTES];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shmwin_window) windows;

void shmwin_stuck_add_window(struct shmwin_window *window)
{
    pthread_mutex_lock(&mutex);
    LIST_INSERT_HEAD(&windows, window, link);
    pthread_mutex_unlock(&mutex);
}

void shmwin_stuck_remove_window(struct shmwin_window *window)
{
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(window, link);
    pthread_mutex_unlock(&mutex);
}

#define WINDOW_WITH(field, view) \
    ((struct shmwin_window *)(void *)((char *)(view)-offsetof(struct shmwin_window, field)))

static struct wait describe(const struct shmwin_cause *cause)
{
    const struct shmwin_queue *queue = cause->object;
    struct shmwin_window *window;
    switch (cause->awaited) {
    case SHMWIN_AWAITS_BARRIER:
        window = WINDOW_WITH(barrier, cause->object);
        return (struct wait){.window = window,
                             .call = window->freeing_since_ns ? "MPI_Win_free" : "MPI_Win_fence",
                             .reason = window->freeing_since_ns
                                           ? "to arrive, unless this rank has made a fence too many"
                                           : "to arrive"};
    case SHMWIN_AWAITS_POST:
        return (struct wait){.window = WINDOW_WITH(signals, cause->object),
                             .call = "MPI_Win_start",
                             .reason = "to call MPI_Win_post"};
    case SHMWIN_AWAITS_COMPLETIONS:
        return (struct wait){.window = WINDOW_WITH(signals, cause->object),
                             .call = "MPI_Win_wait",
                             .reason = "to call MPI_Win_complete"};
    case SHMWIN_AWAITS_QUEUE:
        return (struct wait){.window = WINDOW_WITH(hot.stripes, queue->stripes),
                             .call = "the completion of an operation",
                             .reason = "to call MPI, since process_vm_* does not reach its memory"};
    default:
        return (struct wait){.window = WINDOW_WITH(hot.locks, cause->object),
                             .call = cause->awaited == SHMWIN_AWAITS_ALL_LOCKS ? "MPI_Win_lock_all"
                                                                               : "MPI_Win_lock",
                             .reason = "to unlock"};
    }
}

static bool is_awaited(const struct shmwin_window *window, const struct shmwin_cause *cause,
                       int rank)
{
    switch (cause->awaited) {
    case SHMWIN_AWAITS_BARRIER:
        return shmwin_presence_lags(&window->presences[rank], &window->presences[window->rank]);
    case SHMWIN_AWAITS_POST:
        return rank == cause->subject;
    case SHMWIN_AWAITS_COMPLETIONS:
        return shmwin_signal_is_owed_by(&window->signals, rank);
    case SHMWIN_AWAITS_QUEUE:
        return cause->object == &window->exposures[rank].queue;
    default:
        return shmwin_lock_is_blocked_by(&window->hot.locks, cause->subject,
                                         cause->awaited == SHMWIN_AWAITS_EXCLUSIVE_LOCK, rank);
    }
}

static int count_named(const struct wait *wait)
{
    return wait->count < SHMWIN_MOST_BLOCKERS ? wait->count : SHMWIN_MOST_BLOCKERS;
}

static void show_in(const struct shmwin_window *window, const struct wait *wait, uint64_t now)
{
    struct shmwin_presence *own = &window->presences[window->rank];
    int ranks[SHMWIN_MOST_BLOCKERS];
    PMPI_Group_translate_ranks(shmwin_host_window_group(wait->window->win), count_named(wait),
                               wait->blockers, shmwin_host_window_group(window->win), ranks);
    for (int i = 0; i < SHMWIN_MOST_BLOCKERS; i++)
        own->blockers[i] = i < count_named(wait) && ranks[i] >= 0 && ranks[i] < UINT16_MAX
                               ? (uint16_t)(ranks[i] + 1)
                               : 0;
    own->blocked_ns = now;
}

static void show(const struct wait *wait, uint64_t now)
{
    int told = 0;
    show_in(wait->window, wait, now);
    pthread_mutex_lock(&mutex);
    for (const struct shmwin_window *window = LIST_FIRST(&windows);
         window && told++ < MOST_WINDOWS_TOLD; window = LIST_NEXT(window, link))
        show_in(window, wait, now);
    pthread_mutex_unlock(&mutex);
}

// Extends `path`, which begins with this rank, until it comes back there. Returns its length, or 0.
static int find_cycle(const struct shmwin_window *window, int *path, int length, uint64_t now)
{
    const struct shmwin_presence *last = &window->presences[path[length - 1]];
    for (int i = 0; (int64_t)(now - last->blocked_ns) < FRESH_NS && i < SHMWIN_MOST_BLOCKERS; i++) {
        int next = last->blockers[i] - 1, found;
        if (next == path[0])
            return length;
        if (next < 0 || length == LONGEST_CYCLE)
            continue;
        path[length] = next;
        if ((found = find_cycle(window, path, length + 1, now)))
            return found;
    }
    return 0;
}

static struct text list(const int *ranks, int count, const char *separator)
{
    struct text text = {0};
    for (int i = 0; i < count; i++)
        text.length += snprintf(text.of + text.length, sizeof text.of - (size_t)text.length, "%s%d",
                                i ? separator : "", ranks[i]);
    return text;
}

static void complain(const struct wait *wait, const struct shmwin_cause *cause, uint64_t now,
                     uint64_t seconds)
{
    char more[32] = "", target[32] = "", deadlock[2 * TEXT_BYTES] = "";
    int path[LONGEST_CYCLE + 1] = {wait->window->rank};
    int length = find_cycle(wait->window, path, 1, now);
    path[length] = path[0];
    if (length)
        snprintf(deadlock, sizeof deadlock, "; this is a deadlock: %s",
                 list(path, length + 1, " waits for ").of);
    if (wait->count > count_named(wait))
        snprintf(more, sizeof more, " and %d more", wait->count - count_named(wait));
    if (cause->awaited == SHMWIN_AWAITS_SHARED_LOCK ||
        cause->awaited == SHMWIN_AWAITS_EXCLUSIVE_LOCK)
        snprintf(target, sizeof target, " target %d", cause->subject);
    shmwin_refuse(
        wait->window, wait->call, MPI_SUCCESS,
        "has waited %lu s for rank%s %s%s %s%s%s; it keeps waiting (osc_shmwin_stuck_after)",
        seconds, wait->count > 1 ? "s" : "", list(wait->blockers, count_named(wait), ", ").of, more,
        wait->reason, target, deadlock);
}

// Peers show their waits from half the time on, so that the first to complain can see a cycle.
static void hear_of_wait(struct shmwin_waiter *waiter, uint64_t now)
{
    uint64_t limit = (uint64_t)shmwin_settings[SHMWIN_SETTING_STUCK_AFTER] * NS_PER_SECOND;
    if (now - waiter->since < limit / 2)
        return;
    struct wait wait = describe(&waiter->cause);
    for (int rank = 0; rank < wait.window->hot.ranks; rank++)
        if (is_awaited(wait.window, &waiter->cause, rank) && wait.count++ < SHMWIN_MOST_BLOCKERS)
            wait.blockers[wait.count - 1] = rank;
    show(&wait, now);
    if (now - waiter->since >= limit && wait.count && !waiter->has_complained) {
        complain(&wait, &waiter->cause, now, (now - waiter->since) / NS_PER_SECOND);
        waiter->has_complained = true;
    }
}

void shmwin_stuck_start(void)
{
    shmwin_wait_set_listener(shmwin_settings[SHMWIN_SETTING_STUCK_AFTER] ? hear_of_wait : NULL);
}
