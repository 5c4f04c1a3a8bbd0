#include "osc_sm/windows/window/refusal.h"

#include "osc_sm/runtime/config/message.h"

#include <stdarg.h>
#include <stdio.h>

int shmwin_refuse(const struct shmwin_window *window, const char *call, int error_class,
                  const char *format, ...)
{
    char reason[SHMWIN_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    shmwin_say("%s on window %s, rank %d: %s%s", call, shmwin_host_window_name(window->whole),
               window->rank, reason,
               window->whole == window->win ? "" : " (ranks are numbered within this node)");
    return error_class;
}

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
    [SHMWIN_RULE_UNLOCK_ALL] = {"each MPI_Win_lock needs its own unlock", "all are unlocked"},
    [SHMWIN_RULE_COMPLETE] = {"MPI_Win_complete needs its MPI_Win_start", "it acts as a flush"},
    [SHMWIN_RULE_RELOCK] = {"a lock must not be taken twice", "it is held until the last unlock"},
    [SHMWIN_RULE_IGNORED_RELOCK] = {"a lock must not be taken twice", "the first unlock ends it"},
    [SHMWIN_RULE_OVERLAP] = {"epochs must not overlap", "both take effect"},
    [SHMWIN_RULE_FREE] = {"all epochs must be closed first", "they are closed now"},
    [SHMWIN_RULE_REOPEN] = {"an open epoch conflicts with this one, and must be ended first", NULL},
    [SHMWIN_RULE_CLOSE] = {"an epoch can be ended only by the call that matches its beginning, and "
                           "no MPI_Win_post is open",
                           NULL},
};

// A rule is warned of at most once per process, and at most once by all the ranks of a window
// together.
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
    const char *state = states[shmwin_epoch_of(&window->hot)];
    const char *posted = window->posted ? "; an epoch of MPI_Win_post is open" : "";
    if (goes_ahead)
        return shmwin_refuse(
            window, call, MPI_SUCCESS,
            "warning: %s%s (%s%s); %s, and osc_shmwin_check=strict makes this an error", where,
            rule->text, state, posted, rule->meaning);
    return shmwin_refuse(window, call, MPI_ERR_RMA_SYNC, "%s%s (%s%s)" SHMWIN_UNLESS_UNCHECKED,
                         where, rule->text, state, posted);
}

void (*shmwin_rule_listener)(const struct shmwin_window *window, const char *call,
                             const char *rule);

int shmwin_break_rule(const struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                      int target)
{
    enum shmwin_check check = window->hints.of[SHMWIN_HINT_CHECK];
    if (check == SHMWIN_CHECK_OFF)
        return MPI_SUCCESS;
    if (shmwin_rule_listener)
        shmwin_rule_listener(window, call, rules[rule].text);
    bool goes_ahead = check == SHMWIN_CHECK_ON && rules[rule].meaning;
    if (goes_ahead && !is_first_warning(window, rule))
        return MPI_SUCCESS;
    return report(window, call, &rules[rule], target, goes_ahead);
}
