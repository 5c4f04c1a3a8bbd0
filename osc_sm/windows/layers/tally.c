#include "osc_sm/windows/layers/tally.h"

#include "osc_sm/runtime/host/component.h"
#include "shmem/large/transfer.h"

#define HELP(what) what ", in all windows of this process. Counted only with osc_shmwin_report"

static const struct variable {
    const char *name;
    enum shmwin_variable_class class;
    const char *help;
} variables[SHMWIN_COUNTERS] = {
    [SHMWIN_PUTS] = {"puts", SHMWIN_COUNTS_EVENTS, HELP("Puts")},
    [SHMWIN_GETS] = {"gets", SHMWIN_COUNTS_EVENTS, HELP("Gets")},
    [SHMWIN_ACCUMULATES] = {"accumulates", SHMWIN_COUNTS_EVENTS,
                            HELP("Accumulates, fetch-and-ops and compare-and-swaps")},
    [SHMWIN_BYTES] = {"bytes", SHMWIN_SUMS_UP,
                      HELP("Bytes of the targets that these operations covered")},
    [SHMWIN_QUEUED_CALLS] = {"queued", SHMWIN_COUNTS_EVENTS,
                             HELP("Operations that missed the direct path")},
    [SHMWIN_WAIT_NS] = {"wait_ns", SHMWIN_TIMES,
                        HELP("Nanoseconds in calls that can wait for another rank")},
    [SHMWIN_HUGE_BYTES] = {"huge_page_bytes", SHMWIN_SUMS_UP,
                           HELP("Bytes that get huge pages when touched")},
};

static struct shmwin_tally totals;

void shmwin_tally_add(struct shmwin_tally *tally, enum shmwin_counter counter, uint64_t amount)
{
    // The barrier in MPI_Win_free, or in MPI_Finalize, orders these before the summary's loads.
    atomic_fetch_add_explicit(&tally->of[counter], amount, memory_order_relaxed);
    atomic_fetch_add_explicit(&totals.of[counter], amount, memory_order_relaxed);
}

bool shmwin_tally_declare(void)
{
    for (int i = 0; i < SHMWIN_COUNTERS; i++)
        if (!shmwin_host_declare_variable(variables[i].name, variables[i].help, variables[i].class,
                                          &totals.of[i]))
            return false;
    return shmwin_host_declare_variable(
        "helped_bytes", "Bytes of this process's transfers that other ranks have moved",
        SHMWIN_SUMS_UP, &shmwin_helped_bytes);
}
