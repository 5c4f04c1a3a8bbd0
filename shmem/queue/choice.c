#include "shmem/queue/choice.h"

enum {
    PERIOD = 4096,
    FIRST_TIMED = 128, // so that a peer that gets few transfers pays for no attempt
    TIMED_CALLS = 4,   // the fastest counts, since the first must fetch cache lines from the target
    CREDIT_CALLS = 32, // enough for a new lane's page faults, and under 1% of a period
};

static int64_t get(const _Atomic int64_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

static void set(_Atomic int64_t *value, int64_t to)
{
    atomic_store_explicit(value, to, memory_order_relaxed);
}

enum shmwin_way shmwin_choice_next(struct shmwin_choice *choice)
{
    uint32_t turn = atomic_load_explicit(&choice->turns, memory_order_relaxed);
    atomic_store_explicit(&choice->turns, (turn + 1) % PERIOD, memory_order_relaxed);
    if (turn == FIRST_TIMED)
        set(&choice->vm_cost, 0);
    if (turn >= FIRST_TIMED && turn < FIRST_TIMED + TIMED_CALLS)
        return SHMWIN_BY_TIMED_VM;
    return get(&choice->credit) > 0 ? SHMWIN_BY_LANE : SHMWIN_BY_VM;
}

// This uses no floating point, which would raise the program's FE_INEXACT.
void shmwin_choice_report(struct shmwin_choice *choice, enum shmwin_way way, size_t bytes,
                          uint64_t ns)
{
    int64_t cost = (int64_t)(ns * 1024 / bytes), vm_cost = get(&choice->vm_cost);
    if (way == SHMWIN_BY_LANE) {
        set(&choice->credit, get(&choice->credit) + vm_cost - cost);
    } else if (vm_cost == 0 || cost < vm_cost) {
        set(&choice->vm_cost, cost);
        set(&choice->credit, CREDIT_CALLS * cost);
    }
}
