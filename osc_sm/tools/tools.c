// What libshmwin_tools.so offers the plug-in: the journal, the profiler and the checker as one
// tool.
#include "osc_sm/tools/check/check.h"
#include "osc_sm/tools/check/rma/racing.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/windows.h"
#include "osc_sm/tools/profile/blame.h"
#include "osc_sm/tools/profile/collectives.h"
#include "osc_sm/tools/profile/pages.h"
#include "osc_sm/tools/profile/profiling.h"
#include "osc_sm/tools/profile/record.h"
#include "osc_sm/windows/layers/tool.h"
#include "shmem/sync/mutex.h"

// The tools need their own copy of this pointer. The plug-in's is hidden, which saves its small
// paths a load.
const bool *shmwin_threads_in_use;

static void start(void)
{
    shmwin_threads_in_use = shmwin_host_threads_flag();
    shmwin_journal_start();
    shmwin_blame_start();
    if (shmwin_is_profiling())
        shmwin_host_put_before_coll(&shmwin_profiled_collectives);
    shmwin_check_start();
}

static void stop(void)
{
    shmwin_host_put_before_coll(NULL);
    shmwin_check_stop();
    shmwin_journal_stop();
}

static int create(const struct shmwin_request *request, shmwin_creator *create_window)
{
    uint64_t start_ns = shmwin_now_ns();
    int status = create_window(request);
    if (shmwin_is_profiling())
        shmwin_record_life(shmwin_flavor_call(request->flavor),
                           shmwin_journal_window(request->flavor), start_ns);
    return status;
}

static const struct shmwin_layer_class *const layers[] = {
    &shmwin_journal_layer, &shmwin_profiling_layer, &shmwin_pages_layer, &shmwin_racing_layer,
    NULL};

__attribute__((visibility("default"))) const struct shmwin_tool shmwin_tools = {
    SHMWIN_VERSION, start, stop, shmwin_journal_note_request, create, layers};
