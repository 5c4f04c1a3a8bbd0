#include "osc_sm/tools/check/order/doubt.h"

#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/journal/journal.h"

// For each rank, two stamps of its main timeline.
static struct stamps {
    alignas(SHMWIN_LINE) shmwin_shared_clock latest; // of its latest access
    shmwin_shared_clock doubted; // a flag may have ordered the accesses up to this stamp
} * stamps;

static bool is_in_doubt;

bool shmwin_doubt_start(void)
{
    return stamps ||
           (stamps = shmwin_journal_share("doubts", (size_t)shmwin_ranks * sizeof *stamps));
}

bool shmwin_is_in_doubt(void)
{
    return is_in_doubt;
}

void shmwin_doubt_note_access(void)
{
    if (shmwin_own_clock_index() == 0)
        shmwin_time_raise(&stamps[shmwin_own_rank].latest, shmwin_clock_stamp(shmwin_own_clock()));
}

void shmwin_doubt_raise(void)
{
    is_in_doubt = true;
    for (int rank = 0; rank < shmwin_ranks; rank++)
        if (rank != shmwin_own_rank)
            shmwin_time_raise(&stamps[rank].doubted, stamps[rank].latest);
}

void shmwin_doubt_renew(void)
{
    const uint32_t *times = shmwin_own_clock()->times;
    is_in_doubt = false;
    for (int rank = 0; rank < shmwin_ranks; rank++)
        is_in_doubt |= rank != shmwin_own_rank && stamps[rank].doubted > times[rank];
}
