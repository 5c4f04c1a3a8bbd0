#include "osc_sm/windows/sync/waits.h"

#include "osc_sm/windows/window/refusal.h"

#include <stdio.h>

struct words {
    const char *call, *purpose;
};

static const struct shmwin_window *window_of(const struct shmwin_circle *circle)
{
    return (const void *)((const char *)circle - offsetof(struct shmwin_window, circle));
}

static bool has(const struct shmwin_circle *circle, const struct shmwin_cause *cause)
{
    const struct shmwin_window *window = window_of(circle);
    const struct shmwin_queue *queue = cause->object;
    if (cause->awaited == SHMWIN_AWAITS_QUEUE)
        return queue->stripes == &window->hot.stripes;
    return cause->object == &window->barrier || cause->object == &window->signals ||
           cause->object == &window->hot.locks;
}

static bool awaits(const struct shmwin_circle *circle, const struct shmwin_cause *cause, int rank)
{
    const struct shmwin_window *window = window_of(circle);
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

static struct words describe(const struct shmwin_window *window, enum shmwin_awaited awaited)
{
    switch (awaited) {
    case SHMWIN_AWAITS_BARRIER:
        if (window->freeing_since_ns)
            return (struct words){"MPI_Win_free",
                                  "to arrive, unless this rank has made a fence too many"};
        return (struct words){"MPI_Win_fence", "to arrive"};
    case SHMWIN_AWAITS_POST:
        return (struct words){"MPI_Win_start", "to call MPI_Win_post"};
    case SHMWIN_AWAITS_COMPLETIONS:
        return (struct words){"MPI_Win_wait", "to call MPI_Win_complete"};
    case SHMWIN_AWAITS_QUEUE:
        return (struct words){"the completion of an operation",
                              "to call MPI, since process_vm_* does not reach its memory"};
    case SHMWIN_AWAITS_ALL_LOCKS:
        return (struct words){"MPI_Win_lock_all", "to unlock"};
    default:
        return (struct words){"MPI_Win_lock", "to unlock"};
    }
}

static void complain(const struct shmwin_circle *circle, const struct shmwin_cause *cause,
                     const char *waited, const char *end)
{
    struct words words = describe(window_of(circle), cause->awaited);
    char target[32] = "";
    if (cause->awaited == SHMWIN_AWAITS_SHARED_LOCK ||
        cause->awaited == SHMWIN_AWAITS_EXCLUSIVE_LOCK)
        snprintf(target, sizeof target, " target %d", cause->subject);
    shmwin_refuse(window_of(circle), words.call, MPI_SUCCESS, "%s %s%s%s", waited, words.purpose,
                  target, end);
}

void shmwin_waits_explain(struct shmwin_window *window)
{
    static const struct shmwin_circle_class class = {has, awaits, complain, NULL};
    window->circle = (struct shmwin_circle){.class = &class,
                                            .group = shmwin_host_window_group(window->win),
                                            .rank = window->rank,
                                            .ranks = window->hot.ranks,
                                            .presences = window->presences};
    shmwin_circle_add(&window->circle);
}
