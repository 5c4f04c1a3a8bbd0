#include "tests/mpi/support/epoch.h"

#include "tests/mpi/support/suite.h"

static int call_with_group(int (*call)(MPI_Group, int, MPI_Win), int count, const int *ranks,
                           int assertion, MPI_Win win)
{
    if (count == 0)
        return call(MPI_GROUP_EMPTY, assertion, win);
    MPI_Group everyone, group;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Group_incl(everyone, count, ranks, &group);
    int code = call(group, assertion, win);
    MPI_Group_free(&group);
    MPI_Group_free(&everyone);
    return code;
}

int post_to(int count, const int *ranks, int assertion, MPI_Win win)
{
    return call_with_group(MPI_Win_post, count, ranks, assertion, win);
}

int start_on(int count, const int *ranks, int assertion, MPI_Win win)
{
    return call_with_group(MPI_Win_start, count, ranks, assertion, win);
}

int lock_in_mode(const struct window *window, enum mode mode, int target, int assertion)
{
    if (mode == BY_LOCK_ALL)
        return MPI_Win_lock_all(assertion, window->win);
    int type = mode == BY_SHARED_LOCK ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE;
    return MPI_Win_lock(type, target, assertion, window->win);
}

int unlock_in_mode(const struct window *window, enum mode mode, int target)
{
    if (mode == BY_LOCK_ALL)
        return MPI_Win_unlock_all(window->win);
    return MPI_Win_unlock(target, window->win);
}

void ring_begin(const struct window *window, enum mode mode)
{
    if (mode == BY_FENCE) {
        CHECK_CLASS(MPI_Win_fence(0, window->win), MPI_SUCCESS);
    } else if (mode == BY_PSCW) {
        CHECK_CLASS(post_to(1, &world.previous, 0, window->win), MPI_SUCCESS);
        CHECK_CLASS(start_on(1, &world.next, 0, window->win), MPI_SUCCESS);
    } else {
        window_settle(window);
        CHECK_CLASS(lock_in_mode(window, mode, world.next, 0), MPI_SUCCESS);
    }
}

void ring_end(const struct window *window, enum mode mode)
{
    if (mode == BY_FENCE) {
        CHECK_CLASS(MPI_Win_fence(0, window->win), MPI_SUCCESS);
    } else if (mode == BY_PSCW) {
        CHECK_CLASS(MPI_Win_complete(window->win), MPI_SUCCESS);
        CHECK_CLASS(MPI_Win_wait(window->win), MPI_SUCCESS);
    } else {
        CHECK_CLASS(unlock_in_mode(window, mode, world.next), MPI_SUCCESS);
        window_settle(window);
    }
}
