// Active-target synchronisation. Operations take effect at once, so even a fence that only opens an
// epoch waits for all ranks, and a start waits for its posts. Of the assertions only
// MPI_MODE_NOCHECK saves a step: the signal from post to start.
#include "osc_sm/runtime/host/intake.h"
#include "osc_sm/windows/sync/epoch.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/sync/sync.h"
#include "shmem/sync/mutex.h"

#include <stdlib.h>

int shmwin_win_fence(int asserts, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!shmwin_is_between_epochs(window, true))) {
        int status =
            shmwin_break_rule(window, "MPI_Win_fence", SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
        if (status != MPI_SUCCESS)
            return status;
    }
    shmwin_complete_all(window, false);
    enum shmwin_epoch epoch = shmwin_epoch_of(&window->hot);
    if (epoch <= SHMWIN_EPOCH_AFTER_FENCE || epoch == SHMWIN_EPOCH_FENCE)
        shmwin_set_epoch(&window->hot, asserts & MPI_MODE_NOSUCCEED ? SHMWIN_EPOCH_NONE
                                                                    : SHMWIN_EPOCH_AFTER_FENCE);
    shmwin_presence_count_fence(&window->presences[window->rank]);
    shmwin_barrier_pass(&window->barrier);
    shmwin_host_take_in_local_messages();
    return shmwin_progress_sometimes(&window->hot);
}

// Returns the first member that is not in the window, or `count`.
static int translate(const struct shmwin_window *window, MPI_Group group, int *ranks, int count)
{
    for (int member = 0; member < count; member++) {
        PMPI_Group_translate_ranks(group, 1, &member, shmwin_host_window_group(window->win),
                                   &ranks[member]);
        if (ranks[member] == MPI_UNDEFINED)
            return member;
    }
    return count;
}

SHMWIN_NOINLINE static int gather_party(struct shmwin_window *window, const char *call,
                                        struct shmwin_party *party, MPI_Group group)
{
    if (!group || group == MPI_GROUP_NULL)
        return shmwin_refuse(window, call, MPI_ERR_GROUP, "the group is null");
    if (!party->ranks && !(party->ranks = calloc((size_t)window->hot.ranks, sizeof *party->ranks)))
        return shmwin_refuse(window, call, MPI_ERR_NO_MEM, "there is no memory for the group");
    if (party->group)
        shmwin_host_release_group(party->group);
    party->group = NULL;
    PMPI_Group_size(group, &party->count);
    if (party->count > window->hot.ranks)
        return shmwin_refuse(window, call, MPI_ERR_GROUP,
                             "the group has %d members and the window only %d", party->count,
                             window->hot.ranks);
    int stranger = translate(window, group, party->ranks, party->count);
    if (stranger < party->count)
        return shmwin_refuse(window, call, MPI_ERR_GROUP,
                             "member %d of the group is not in the window", stranger);
    shmwin_host_retain_group(group); // so that no other group gets its address
    party->group = group;
    return MPI_SUCCESS;
}

static int set_party(struct shmwin_window *window, const char *call, struct shmwin_party *party,
                     MPI_Group group)
{
    return group && group == party->group ? MPI_SUCCESS : gather_party(window, call, party, group);
}

// Programs skip the end of an epoch that has nobody in it.
static enum shmwin_rule rule_for_reopening(const struct shmwin_party *party)
{
    return party->count ? SHMWIN_RULE_REOPEN : SHMWIN_RULE_OVERLAP;
}

static void signal_posts(struct shmwin_window *window, int asserts)
{
    if (!(asserts & MPI_MODE_NOCHECK))
        shmwin_signal_drop_stray_completions(&window->signals);
    for (int i = 0; i < window->post_group.count; i++) {
        if (asserts & MPI_MODE_NOCHECK)
            shmwin_signal_expect_completion(&window->signals);
        else
            shmwin_signal_post(&window->signals, window->post_group.ranks[i]);
    }
}

static int post(struct shmwin_window *window, MPI_Group group, int asserts)
{
    static const char call[] = "MPI_Win_post";
    int status = MPI_SUCCESS;
    if (window->posted)
        status = shmwin_break_rule(window, call, rule_for_reopening(&window->post_group),
                                   SHMWIN_NO_TARGET);
    else if (shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_FENCE)
        status = shmwin_break_rule(window, call, SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
    if (status == MPI_SUCCESS)
        status = set_party(window, call, &window->post_group, group);
    if (status != MPI_SUCCESS)
        return status;
    window->posted = true;
    if (shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_AFTER_FENCE)
        shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_NONE);
    signal_posts(window, asserts);
    return MPI_SUCCESS;
}

int shmwin_win_post(MPI_Group group, int asserts, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_mutex_lock(&window->mutex);
    int status = post(window, group, asserts);
    shmwin_mutex_unlock(&window->mutex);
    return status;
}

static int open_start(struct shmwin_window *window, MPI_Group group)
{
    int status = MPI_SUCCESS;
    if (window->started)
        status = shmwin_break_rule(window, "MPI_Win_start",
                                   rule_for_reopening(&window->start_group), SHMWIN_NO_TARGET);
    else if (shmwin_epoch_of(&window->hot) > SHMWIN_EPOCH_AFTER_FENCE)
        status =
            shmwin_overlap_epochs(window, "MPI_Win_start", SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
    if (status == MPI_SUCCESS)
        status = set_party(window, "MPI_Win_start", &window->start_group, group);
    if (status != MPI_SUCCESS)
        return status;
    window->started = true;
    shmwin_derive_epoch(window);
    return MPI_SUCCESS;
}

int shmwin_win_start(MPI_Group group, int asserts, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_complete_fence_epoch(window);
    shmwin_mutex_lock(&window->mutex);
    int status = open_start(window, group);
    shmwin_mutex_unlock(&window->mutex);
    for (int i = 0; status == MPI_SUCCESS && i < window->start_group.count; i++) {
        int rank = window->start_group.ranks[i];
        struct shmwin_target *target = &window->targets[rank];
        if (!(asserts & MPI_MODE_NOCHECK))
            shmwin_signal_await_post(&window->signals, rank, &target->post_parity);
        if (!target->locked)
            shmwin_set_access(target, SHMWIN_ACCESS_STARTED);
    }
    return status;
}

void shmwin_end_start_epoch(struct shmwin_window *window)
{
    if (!window->started)
        return;
    shmwin_mutex_lock(&window->mutex);
    for (int i = 0; i < window->start_group.count; i++) {
        int rank = window->start_group.ranks[i];
        if (!window->targets[rank].locked)
            shmwin_set_access(&window->targets[rank], 0);
        // A program may give MPI_MODE_NOCHECK to its start alone.
        shmwin_signal_skip_post(&window->signals, rank, &window->targets[rank].post_parity);
        shmwin_signal_complete(&window->signals, rank);
    }
    window->started = false;
    shmwin_derive_epoch(window);
    shmwin_mutex_unlock(&window->mutex);
}

int shmwin_win_complete(MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!window->started && shmwin_break_rule(window, "MPI_Win_complete", SHMWIN_RULE_COMPLETE,
                                              SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_all(window, false);
    shmwin_end_start_epoch(window);
    return MPI_SUCCESS;
}

static void close_exposure(struct shmwin_window *window)
{
    shmwin_mutex_lock(&window->mutex);
    window->posted = false;
    shmwin_mutex_unlock(&window->mutex);
}

int shmwin_win_wait(MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!window->posted)
        return shmwin_break_rule(window, "MPI_Win_wait", SHMWIN_RULE_CLOSE, SHMWIN_NO_TARGET);
    shmwin_signal_await_completions(&window->signals);
    close_exposure(window);
    return shmwin_progress_sometimes(&window->hot);
}

int shmwin_win_test(MPI_Win win, int *flag)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!flag)
        return shmwin_refuse(window, "MPI_Win_test", MPI_ERR_ARG, "the flag is NULL");
    if (!window->posted && shmwin_window_checks(window))
        return shmwin_break_rule(window, "MPI_Win_test", SHMWIN_RULE_CLOSE, SHMWIN_NO_TARGET);
    *flag = shmwin_signal_all_completed(&window->signals);
    if (*flag)
        close_exposure(window);
    else
        shmwin_wait_poll();
    return MPI_SUCCESS;
}
