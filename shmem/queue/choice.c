#include "shmem/queue/choice.h"

enum {
    FIRST_TRIAL = 32, // so that a peer that gets few transfers pays for none
    TRIAL_TURNS = 4,  // for each way; the first only moves the cache lines to where it needs them
    PERIOD = 1024,    // the slower way's trial then adds 1% if that way takes four times as long
};

static float get(const _Atomic float *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

static void set(_Atomic float *value, float to)
{
    atomic_store_explicit(value, to, memory_order_relaxed);
}

// The worst turn is left out, since it may have met a page fault or an interrupt.
static float cost_of(const struct shmwin_trial *trial)
{
    return get(&trial->sum) - get(&trial->worst);
}

struct shmwin_turn shmwin_choice_take_turn(struct shmwin_choice *choice)
{
    uint32_t turn = atomic_load_explicit(&choice->turns, memory_order_relaxed);
    atomic_store_explicit(&choice->turns, (turn + 1) % PERIOD, memory_order_relaxed);
    if (turn < FIRST_TRIAL || turn >= FIRST_TRIAL + SHMWIN_WAYS * TRIAL_TURNS) {
        bool lane_wins =
            cost_of(&choice->trials[SHMWIN_BY_LANE]) < cost_of(&choice->trials[SHMWIN_BY_VM]);
        return (struct shmwin_turn){lane_wins ? SHMWIN_BY_LANE : SHMWIN_BY_VM, NULL};
    }
    enum shmwin_way way = (enum shmwin_way)((turn - FIRST_TRIAL) / TRIAL_TURNS);
    struct shmwin_trial *trial = &choice->trials[way];
    if ((turn - FIRST_TRIAL) % TRIAL_TURNS != 0)
        return (struct shmwin_turn){way, trial};
    set(&trial->sum, 0);
    set(&trial->worst, 0);
    return (struct shmwin_turn){way, NULL};
}

void shmwin_trial_add(struct shmwin_trial *trial, size_t bytes, uint64_t ns)
{
    float cost = (float)ns / (float)bytes;
    set(&trial->sum, get(&trial->sum) + cost);
    if (cost > get(&trial->worst))
        set(&trial->worst, cost);
}
