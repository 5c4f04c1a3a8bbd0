#include "osc_sm/tools/profile/blame.h"

// The call that follows publishes it.
void shmwin_blame_arrive(const struct shmwin_window *window, enum shmwin_arrival arrival,
                         uint64_t now)
{
    atomic_store_explicit(&window->presences[window->rank].arrived_ns[arrival], now,
                          memory_order_relaxed);
}

uint64_t shmwin_blame_latest(const struct shmwin_window *window, const struct shmwin_party *party,
                             enum shmwin_arrival arrival, uint64_t since, int *rank)
{
    uint64_t latest = since;
    for (int i = 0; i < (party ? party->count : window->hot.ranks); i++) {
        int other = party ? party->ranks[i] : i;
        uint64_t arrived = atomic_load_explicit(&window->presences[other].arrived_ns[arrival],
                                                memory_order_relaxed);
        if (arrived > latest) {
            latest = arrived;
            *rank = other;
        }
    }
    return latest - since;
}
