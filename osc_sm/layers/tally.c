#include "osc_sm/layers/tally.h"

#include <opal/mca/base/mca_base_pvar.h>

#define HELP(what) what ", in all windows of this process. Counted only with osc_shmwin_report"

static const struct variable {
    const char *name;
    int class;
    const char *help;
} variables[SHMWIN_COUNTERS] = {
    [SHMWIN_PUTS] = {"puts", MCA_BASE_PVAR_CLASS_COUNTER, HELP("Puts")},
    [SHMWIN_GETS] = {"gets", MCA_BASE_PVAR_CLASS_COUNTER, HELP("Gets")},
    [SHMWIN_ACCUMULATES] = {"accumulates", MCA_BASE_PVAR_CLASS_COUNTER,
                            HELP("Accumulates, fetch-and-ops and compare-and-swaps")},
    [SHMWIN_BYTES] = {"bytes", MCA_BASE_PVAR_CLASS_AGGREGATE,
                      HELP("Bytes of the targets that these operations covered")},
    [SHMWIN_QUEUED_CALLS] = {"queued", MCA_BASE_PVAR_CLASS_COUNTER,
                             HELP("Operations that missed the direct path")},
    [SHMWIN_WAIT_NS] = {"wait_ns", MCA_BASE_PVAR_CLASS_TIMER,
                        HELP("Nanoseconds in calls that can wait for another rank")},
    [SHMWIN_HUGE_BYTES] = {"huge_page_bytes", MCA_BASE_PVAR_CLASS_AGGREGATE,
                           HELP("Bytes that were put into huge pages")},
};

static struct shmwin_tally totals;

void shmwin_tally_add(struct shmwin_tally *tally, enum shmwin_counter counter, uint64_t amount)
{
    // The barrier in MPI_Win_free, or in MPI_Finalize, orders these before the summary's loads.
    atomic_fetch_add_explicit(&tally->of[counter], amount, memory_order_relaxed);
    atomic_fetch_add_explicit(&totals.of[counter], amount, memory_order_relaxed);
}

static int read_total(const mca_base_pvar_t *pvar, void *value, void *object)
{
    (void)object;
    const _Atomic unsigned long long *total = pvar->ctx;
    *(unsigned long long *)value = atomic_load_explicit(total, memory_order_relaxed);
    return OMPI_SUCCESS;
}

int shmwin_tally_register(const mca_base_component_t *component)
{
    for (int i = 0; i < SHMWIN_COUNTERS; i++) {
        int index = mca_base_component_pvar_register(
            component, variables[i].name, variables[i].help, OPAL_INFO_LVL_4, variables[i].class,
            MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, NULL, MCA_BASE_VAR_BIND_NO_OBJECT,
            MCA_BASE_PVAR_FLAG_READONLY, read_total, NULL, NULL, (void *)&totals.of[i]);
        if (index < 0)
            return index;
    }
    return OMPI_SUCCESS;
}
