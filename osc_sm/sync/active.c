// Active-target synchronisation. No assert would save a step that is safe to skip: operations take
// effect at once, so every fence is a barrier, and a start whose posts were made finds them at
// once.
#include "osc_sm/module.h"
#include "osc_sm/sync/epoch.h"
#include "osc_sm/sync/progress.h"
#include "shmem/sync/mutex.h"

#include <stdlib.h>

int shmwin_win_fence(int asserts, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!shmwin_is_between_epochs(window, true))) {
        int status =
            shmwin_break_rule(window, "MPI_Win_fence", SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
        if (status != MPI_SUCCESS)
            return status;
    }
    shmwin_complete_all(window);
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    if (epoch <= SHMWIN_EPOCH_AFTER_FENCE || epoch == SHMWIN_EPOCH_FENCE)
        shmwin_set_epoch(window, asserts & MPI_MODE_NOSUCCEED ? SHMWIN_EPOCH_NONE
                                                              : SHMWIN_EPOCH_AFTER_FENCE);
    shmwin_barrier_pass(&window->barrier);
    return shmwin_progress_sometimes(window);
}

// Returns the first member that is not in the window, or `count`.
static int translate(const struct shmwin_window *window, ompi_group_t *group, int *ranks, int count)
{
    for (int member = 0; member < count; member++) {
        ompi_group_translate_ranks(group, 1, &member, window->win->w_group, &ranks[member]);
        if (ranks[member] == MPI_UNDEFINED)
            return member;
    }
    return count;
}

SHMWIN_NOINLINE static int gather_party(struct shmwin_window *window, const char *call,
                                        struct shmwin_party *party, ompi_group_t *group)
{
    if (!group || group == MPI_GROUP_NULL)
        return shmwin_refuse(window, call, MPI_ERR_GROUP, "the group is null");
    if (!party->ranks && !(party->ranks = calloc((size_t)window->ranks, sizeof *party->ranks)))
        return shmwin_refuse(window, call, MPI_ERR_NO_MEM, "there is no memory for the group");
    if (party->group)
        OBJ_RELEASE(party->group);
    party->group = NULL;
    party->count = ompi_group_size(group);
    if (party->count > window->ranks)
        return shmwin_refuse(window, call, MPI_ERR_GROUP,
                             "the group has %d members and the window only %d", party->count,
                             window->ranks);
    int stranger = translate(window, group, party->ranks, party->count);
    if (stranger < party->count)
        return shmwin_refuse(window, call, MPI_ERR_GROUP,
                             "member %d of the group is not in the window", stranger);
    OBJ_RETAIN(group); // so that no other group gets its address
    party->group = group;
    return MPI_SUCCESS;
}

static int set_party(struct shmwin_window *window, const char *call, struct shmwin_party *party,
                     ompi_group_t *group)
{
    return group && group == party->group ? MPI_SUCCESS : gather_party(window, call, party, group);
}

static int post(struct shmwin_window *window, ompi_group_t *group)
{
    static const char call[] = "MPI_Win_post";
    int status = MPI_SUCCESS;
    if (window->exposed)
        status = shmwin_break_rule(window, call, SHMWIN_RULE_REOPEN, SHMWIN_NO_TARGET);
    else if (shmwin_epoch_of(window) == SHMWIN_EPOCH_FENCE)
        status = shmwin_break_rule(window, call, SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET);
    if (status == MPI_SUCCESS)
        status = set_party(window, call, &window->origins, group);
    if (status != MPI_SUCCESS)
        return status;
    window->exposed = true;
    if (shmwin_epoch_of(window) == SHMWIN_EPOCH_AFTER_FENCE)
        shmwin_set_epoch(window, SHMWIN_EPOCH_NONE);
    for (int i = 0; i < window->origins.count; i++)
        shmwin_signal_post(&window->signals, window->origins.ranks[i]);
    return MPI_SUCCESS;
}

int shmwin_win_post(ompi_group_t *group, int asserts, ompi_win_t *win)
{
    (void)asserts;
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_mutex_lock(&window->mutex);
    int status = post(window, group);
    shmwin_mutex_unlock(&window->mutex);
    return status;
}

static int open_start(struct shmwin_window *window, ompi_group_t *group)
{
    int status = MPI_SUCCESS;
    if (window->started)
        status = shmwin_break_rule(window, "MPI_Win_start", SHMWIN_RULE_REOPEN, SHMWIN_NO_TARGET);
    else if (shmwin_epoch_of(window) > SHMWIN_EPOCH_AFTER_FENCE)
        status = shmwin_overlap_epochs(window, "MPI_Win_start");
    if (status == MPI_SUCCESS)
        status = set_party(window, "MPI_Win_start", &window->targets, group);
    if (status != MPI_SUCCESS)
        return status;
    window->started = true;
    shmwin_derive_epoch(window);
    return MPI_SUCCESS;
}

int shmwin_win_start(ompi_group_t *group, int asserts, ompi_win_t *win)
{
    (void)asserts;
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_complete_fence_epoch(window);
    shmwin_mutex_lock(&window->mutex);
    int status = open_start(window, group);
    shmwin_mutex_unlock(&window->mutex);
    for (int i = 0; status == MPI_SUCCESS && i < window->targets.count; i++) {
        int target = window->targets.ranks[i];
        struct shmwin_peer *peer = &window->peers[target];
        shmwin_signal_await_post(&window->signals, target, &peer->post_parity);
        if (!peer->locked)
            shmwin_set_access(peer, SHMWIN_ACCESS_STARTED);
    }
    return status;
}

void shmwin_end_start_epoch(struct shmwin_window *window)
{
    if (!window->started)
        return;
    shmwin_mutex_lock(&window->mutex);
    for (int i = 0; i < window->targets.count; i++) {
        int target = window->targets.ranks[i];
        if (!window->peers[target].locked)
            shmwin_set_access(&window->peers[target], 0);
        shmwin_signal_complete(&window->signals, target);
    }
    window->started = false;
    shmwin_derive_epoch(window);
    shmwin_mutex_unlock(&window->mutex);
}

int shmwin_win_complete(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!window->started)
        return shmwin_break_rule(window, "MPI_Win_complete", SHMWIN_RULE_CLOSE, SHMWIN_NO_TARGET);
    shmwin_complete_all(window);
    shmwin_end_start_epoch(window);
    return MPI_SUCCESS;
}

static void close_exposure(struct shmwin_window *window)
{
    shmwin_mutex_lock(&window->mutex);
    window->exposed = false;
    shmwin_mutex_unlock(&window->mutex);
}

int shmwin_win_wait(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!window->exposed)
        return shmwin_break_rule(window, "MPI_Win_wait", SHMWIN_RULE_CLOSE, SHMWIN_NO_TARGET);
    shmwin_signal_await_completions(&window->signals);
    close_exposure(window);
    return shmwin_progress_sometimes(window);
}

int shmwin_win_test(ompi_win_t *win, int *flag)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (!flag)
        return shmwin_refuse(window, "MPI_Win_test", MPI_ERR_ARG, "the flag is NULL");
    if (!window->exposed && shmwin_window_checks(window))
        return shmwin_break_rule(window, "MPI_Win_test", SHMWIN_RULE_CLOSE, SHMWIN_NO_TARGET);
    *flag = shmwin_signal_all_completed(&window->signals);
    if (*flag)
        close_exposure(window);
    else
        shmwin_wait_poll();
    return MPI_SUCCESS;
}
