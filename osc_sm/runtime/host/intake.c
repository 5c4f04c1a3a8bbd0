#include "osc_sm/runtime/host/intake.h"

#include "osc_sm/runtime/host/job.h"
#include "shmem/queue/ordering.h"
#include "shmem/queue/queue.h"

#include <ompi/mca/pml/base/base.h>
#include <opal/mca/btl/base/base.h>
#include <opal/runtime/opal_progress.h>
#include <string.h>

// One poll takes in a few dozen messages. Peers that go on sending must not keep the caller here.
enum { MOST_POLLS = 1 << 14 };

// Of the transport that carries messages within the node, or NULL if that is not known. Asking it
// is much cheaper than a turn of the engine, and on 4.1 only it tells whether anything came.
static mca_btl_base_component_progress_fn_t poll_transport;

// Processes of different jobs use another transport, even on one node.
static atomic_bool has_met_other_jobs;

static bool is_for_shared_memory(const char *transport)
{
    return !strcmp(transport, "vader") || !strcmp(transport, "sm") || !strcmp(transport, "smcuda");
}

void shmwin_host_start_intake(void)
{
    mca_btl_base_selected_module_t *each;
    uint32_t most_exclusive = 0;
    poll_transport = NULL;
    if (strcmp(mca_pml_base_selected_component.pmlm_version.mca_component_name, "ob1") != 0)
        return;
    OPAL_LIST_FOREACH (each, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        if (is_for_shared_memory(each->btl_component->btl_version.mca_component_name) &&
            each->btl_module->btl_exclusivity > most_exclusive) {
            most_exclusive = each->btl_module->btl_exclusivity;
            poll_transport = each->btl_component->btl_progress;
        }
    }
}

void shmwin_host_expect_messages(MPI_Group from)
{
    int size;
    PMPI_Group_size(from, &size);
    for (int rank = 0; rank < size; rank++)
        if (shmwin_host_job_rank(from, rank) < 0)
            has_met_other_jobs = true;
}

// Returns whether anything had come.
SHMWIN_INLINE bool empty_transport(void)
{
    int polls = 0;
    if (opal_uses_threads)
        shmwin_ordering_enter();
    while (poll_transport() > 0 && ++polls < MOST_POLLS) {
    }
    if (opal_uses_threads)
        shmwin_ordering_leave();
    return polls > 0;
}

// An idle engine yields if its flag says so. With threads, others may be reading that flag.
static void run_engine(void)
{
    bool would_yield = opal_progress_yield_when_idle && !opal_uses_threads;
    if (would_yield)
        opal_progress_set_yield_when_idle(false);
    for (int polls = 1; shmwin_host_progress() && polls < MOST_POLLS; polls++) {
    }
    if (would_yield)
        opal_progress_set_yield_when_idle(true);
}

// The engine comes last, so that queued puts arrive with the messages that followed them.
void shmwin_host_take_in_messages(void)
{
    if (!SHMWIN_HOST_PROGRESS_TELLS && poll_transport)
        empty_transport();
    run_engine();
}

void shmwin_host_take_in_local_messages(void)
{
    if (!poll_transport || empty_transport() || has_met_other_jobs || shmwin_queue_may_have_work())
        run_engine();
}
