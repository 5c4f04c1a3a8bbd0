#include "osc_sm/tools/profile/blame.h"

#include "osc_sm/tools/journal/journal.h"

enum { SLOTS = 256, SHORTEST_WAIT_NS = 2000 };

// A rank that is far ahead overwrites a slot, and is then not blamed for that meeting. The accesses
// are relaxed, since the MPI call between an arrival and its reading orders them.
struct arrival {
    _Atomic uint64_t meeting, ns;
};

static struct board {
    atomic_bool is_here[SHMWIN_MOST_PEERS]; // so that nobody touches the slots of other nodes
    struct arrival arrivals[SHMWIN_MOST_PEERS][SLOTS];
} * board;

static bool has_slots(int job_rank)
{
    return board && job_rank >= 0 && job_rank < SHMWIN_MOST_PEERS;
}

void shmwin_blame_start(void)
{
    if (!board && shmwin_is_profiling())
        board = shmwin_journal_share("arrivals", sizeof *board);
    if (board && has_slots(shmwin_journal->rank))
        board->is_here[shmwin_journal->rank] = true;
}

// Successive turns get successive slots.
uint64_t shmwin_meeting(uint64_t venue, uint64_t turn)
{
    uint64_t hash = (venue + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) + turn;
}

void shmwin_blame_arrive(uint64_t meeting, uint64_t now_ns)
{
    if (!has_slots(shmwin_journal->rank))
        return;
    struct arrival *arrival = &board->arrivals[shmwin_journal->rank][meeting % SLOTS];
    atomic_store_explicit(&arrival->ns, now_ns, memory_order_relaxed);
    atomic_store_explicit(&arrival->meeting, meeting, memory_order_relaxed);
}

bool shmwin_blame_is_due(const struct shmwin_measure *measure)
{
    return measure->ns >= SHORTEST_WAIT_NS;
}

void shmwin_blame_consider(struct shmwin_measure *measure, uint64_t meeting, int job_rank)
{
    if (!has_slots(job_rank) || !board->is_here[job_rank])
        return;
    const struct arrival *arrival = &board->arrivals[job_rank][meeting % SLOTS];
    if (atomic_load_explicit(&arrival->meeting, memory_order_relaxed) != meeting)
        return;
    // An arrival before the call wraps around, and so is no less than its length.
    uint64_t after = atomic_load_explicit(&arrival->ns, memory_order_relaxed) - measure->start_ns;
    if (after <= measure->ns && after > measure->waited_ns) {
        measure->waited_ns = after;
        measure->peer = job_rank;
    }
}
