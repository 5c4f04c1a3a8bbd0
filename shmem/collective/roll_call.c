#include "shmem/collective/roll_call.h"

#include <errno.h>
#include <stdlib.h>

// CPUs fetch cache lines in pairs, so each half has a pair of its own.
struct shmwin_seat {
    alignas(2 * SHMWIN_LINE) _Atomic uint64_t ticket; // names the last call that its rank came to
    _Atomic uint64_t call;

    // These are about the calls whose root is its rank.
    alignas(2 * SHMWIN_LINE) _Atomic uint64_t verdict; // twice the last decided one, + 1 if granted
    _Atomic uint64_t granted; // outlasts the verdict, which a quick rank's next call may replace
    struct shmwin_bell bell;
};

size_t shmwin_roll_call_bytes(int ranks)
{
    return (size_t)ranks * sizeof(struct shmwin_seat);
}

int shmwin_roll_call_init(struct shmwin_roll_call *roll_call, void *shared, int ranks, int rank,
                          uint64_t patience_ns)
{
    *roll_call = (struct shmwin_roll_call){.rank = rank,
                                           .ranks = ranks,
                                           .seats = shared,
                                           .numbers = calloc((size_t)ranks, sizeof(uint64_t)),
                                           .patience = {.ns = patience_ns}};
    return roll_call->numbers ? 0 : -ENOMEM;
}

void shmwin_roll_call_free(struct shmwin_roll_call *roll_call)
{
    free(roll_call->numbers);
}

static uint64_t ticket_for(const struct shmwin_roll_call *roll_call, int root)
{
    return roll_call->numbers[root] * (uint64_t)roll_call->ranks + (uint64_t)root;
}

// A rank that has left a granted call has seen `granted`. The exchange releases that to the
// acquire in await_verdict.
static bool decide(struct shmwin_seat *root, uint64_t number, bool grants)
{
    uint64_t verdict = atomic_load_explicit(&root->verdict, memory_order_relaxed);
    while (verdict < 2 * number)
        if (atomic_compare_exchange_weak(&root->verdict, &verdict, 2 * number + grants))
            return true;
    return false;
}

// If `rank` has moved on, its `call` may be a later one. But then the verdict is in, and stands.
static bool has_come(const struct shmwin_roll_call *roll_call, int rank,
                     struct shmwin_patient_waiter *patient)
{
    int root = roll_call->rank;
    struct shmwin_seat *seat = &roll_call->seats[rank], *own = &roll_call->seats[root];
    uint64_t ticket = ticket_for(roll_call, root), refused = 2 * roll_call->numbers[root];
    patient->waiter.cause.subject = rank;
    // This pairs with the release in shmwin_roll_call_answer.
    while (atomic_load_explicit(&seat->ticket, memory_order_acquire) != ticket)
        if (atomic_load_explicit(&own->verdict, memory_order_relaxed) >= refused ||
            !shmwin_wait_patiently(patient, &own->bell))
            return false;
    // This pairs with the store of a later call, so that decide sees the verdict on this one.
    return atomic_load_explicit(&seat->call, memory_order_acquire) ==
           atomic_load_explicit(&own->call, memory_order_relaxed);
}

static bool call_roll(const struct shmwin_roll_call *roll_call,
                      struct shmwin_patient_waiter *patient)
{
    struct shmwin_seat *own = &roll_call->seats[roll_call->rank];
    uint64_t number = roll_call->numbers[roll_call->rank];
    bool grants = true;
    for (int rank = 0; rank < roll_call->ranks && grants; rank++)
        grants = rank == roll_call->rank || has_come(roll_call, rank, patient);
    grants &= decide(own, number, grants);
    if (grants) // pairs with the acquire in await_verdict
        atomic_store_explicit(&own->granted, number, memory_order_release);
    shmwin_bell_ring_relaxed(&own->bell);
    return grants;
}

static bool await_verdict(struct shmwin_seat *root, uint64_t number,
                          struct shmwin_patient_waiter *patient)
{
    for (;;) {
        uint64_t verdict = atomic_load_explicit(&root->verdict, memory_order_acquire);
        if (atomic_load_explicit(&root->granted, memory_order_acquire) == number)
            return true;
        bool is_being_granted = verdict == 2 * number + 1;
        if (patient->waiter.is_abandoned || (verdict >= 2 * number && !is_being_granted))
            return false;
        if (is_being_granted)
            shmwin_wait(&patient->waiter, &root->bell);
        else if (!shmwin_wait_patiently(patient, &root->bell) && decide(root, number, false))
            shmwin_bell_ring(&root->bell);
    }
}

void shmwin_roll_call_answer(struct shmwin_roll_call *roll_call, int root, uint64_t call)
{
    struct shmwin_seat *own = &roll_call->seats[roll_call->rank];
    roll_call->numbers[root]++;
    // Both pair with the acquires in has_come.
    atomic_store_explicit(&own->call, call, memory_order_release);
    atomic_store_explicit(&own->ticket, ticket_for(roll_call, root), memory_order_release);
    shmwin_bell_ring_relaxed(&roll_call->seats[root].bell);
}

bool shmwin_roll_call_await(struct shmwin_roll_call *roll_call, int root, size_t bytes)
{
    struct shmwin_patient_waiter patient = {
        .waiter = {.cause = {SHMWIN_AWAITS_MESSAGE, root, roll_call}},
        .patience = &roll_call->patience,
        .bytes = bytes};
    return root == roll_call->rank
               ? call_roll(roll_call, &patient)
               : await_verdict(&roll_call->seats[root], roll_call->numbers[root], &patient);
}
