#include "osc_sm/sync/epoch.h"

#include <stdio.h>

static const char *const states[] = {
    [SHMWIN_EPOCH_NONE] = "no access epoch is open",
    [SHMWIN_EPOCH_AFTER_FENCE] = "the last synchronisation was MPI_Win_fence",
    [SHMWIN_EPOCH_START] = "an epoch of MPI_Win_start is open",
    [SHMWIN_EPOCH_LOCKS] = "an epoch of MPI_Win_lock is open",
    [SHMWIN_EPOCH_LOCKING_ALL] = "another thread is in MPI_Win_lock_all",
    [SHMWIN_EPOCH_FENCE] = "operations since the last MPI_Win_fence await the next one",
    [SHMWIN_EPOCH_LOCK_ALL] = "an epoch of MPI_Win_lock_all is open",
};

static const struct rule {
    const char *text;
    const char *meaning; // what is done instead of refusing; NULL if nothing would be harmless
} rules[] = {
    [SHMWIN_RULE_ACCESS] = {"an operation needs an access epoch", "it completes at once"},
    [SHMWIN_RULE_REQUEST] = {"an operation with a request needs a lock", "it is carried out"},
    [SHMWIN_RULE_FLUSH] = {"a flush needs a lock", "earlier operations are completed"},
    [SHMWIN_RULE_UNLOCK] = {"an unlock needs its lock", "it acts as a flush"},
    [SHMWIN_RULE_OVERLAP] = {"epochs must not overlap", "both take effect"},
    [SHMWIN_RULE_FREE] = {"all epochs must be closed first", "they are closed now"},
    [SHMWIN_RULE_REOPEN] = {"what is locked, started or posted cannot be so again", NULL},
    [SHMWIN_RULE_CLOSE] = {"an epoch can be ended only by the call that matches its beginning",
                           NULL},
};

// Once for all windows of a process, and for all ranks of a window.
static bool is_first_warning(const struct shmwin_window *window, enum shmwin_rule rule)
{
    static _Atomic uint32_t warned;
    uint32_t bit = UINT32_C(1) << rule;
    return !(atomic_load_explicit(&warned, memory_order_relaxed) & bit) &&
           !(atomic_fetch_or(&warned, bit) & bit) && !(atomic_fetch_or(window->warned, bit) & bit);
}

SHMWIN_COLD static int report(const struct shmwin_window *window, const char *call,
                              const struct rule *rule, int target, bool goes_ahead)
{
    char where[32] = "";
    if (target != SHMWIN_NO_TARGET)
        snprintf(where, sizeof where, "target %d: ", target);
    return shmwin_refuse(window, call, goes_ahead ? MPI_SUCCESS : MPI_ERR_RMA_SYNC,
                         "%s%s%s (%s%s); %s%s", goes_ahead ? "warning: " : "", where, rule->text,
                         states[shmwin_epoch_of(window)],
                         window->exposed ? "; an epoch of MPI_Win_post is open" : "",
                         goes_ahead ? rule->meaning : "osc_shmwin_check=false turns this check off",
                         goes_ahead ? ", and osc_shmwin_check=strict makes this an error" : "");
}

int shmwin_break_rule(struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                      int target)
{
    enum shmwin_check check = window->hints.of[SHMWIN_HINT_CHECK];
    if (check == SHMWIN_CHECK_OFF)
        return MPI_SUCCESS;
    // A program that handles errors may count on this one.
    bool goes_ahead = check == SHMWIN_CHECK_ON && rules[rule].meaning &&
                      shmwin_host_errors_are_fatal(window->win);
    if (goes_ahead && !is_first_warning(window, rule))
        return MPI_SUCCESS;
    return report(window, call, &rules[rule], target, goes_ahead);
}

void shmwin_derive_epoch(struct shmwin_window *window)
{
    if (window->all_access && shmwin_epoch_of(window) == SHMWIN_EPOCH_LOCKING_ALL)
        return;
    shmwin_set_epoch(window, window->all_access   ? SHMWIN_EPOCH_LOCK_ALL
                             : window->locks_held ? SHMWIN_EPOCH_LOCKS
                             : window->started    ? SHMWIN_EPOCH_START
                                                  : SHMWIN_EPOCH_NONE);
}

int shmwin_overlap_epochs(struct shmwin_window *window, const char *call)
{
    int status = shmwin_break_rule(window, call, SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
    if (status == MPI_SUCCESS)
        window->plain_ranks = 0; // the short cuts know of one epoch at a time
    return status;
}
