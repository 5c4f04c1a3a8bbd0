// The component's life cycle, and its bid for windows.
#include "osc_sm/runtime/host/component.h"
#include "osc_sm/alloc_mem/export.h"
#include "osc_sm/alloc_mem/foreign.h"
#include "osc_sm/collectives/counts.h"
#include "osc_sm/collectives/serve.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/datatype/operand.h"
#include "osc_sm/runtime/datatype/plan_cache.h"
#include "osc_sm/runtime/host/announcement.h"
#include "osc_sm/runtime/host/watch.h"
#include "osc_sm/runtime/stuck/stuck.h"
#include "osc_sm/windows/bypass/entries.h"
#include "osc_sm/windows/layers/summary.h"
#include "osc_sm/windows/layers/tool.h"
#include "osc_sm/windows/network/create.h"
#include "osc_sm/windows/setup/create.h"
#include "osc_sm/windows/setup/spare.h"
#include "osc_sm/windows/sync/progress.h"
#include "shmem/memory/tmpfs.h"

static bool declare(void)
{
    return shmwin_settings_declare() && shmwin_tally_declare() && shmwin_collectives_declare();
}

static const char *answer_hint(MPI_Win win, const char *key, const char *offered, bool *accepted)
{
    struct shmwin_hints *spanning = shmwin_spanning_hints(win);
    return shmwin_hints_answer(spanning ? spanning : &shmwin_window_of(win)->hints, key, offered,
                               accepted);
}

static void open_component(void)
{
    shmwin_host_announce(shmwin_setting_peek(SHMWIN_SETTING_SPAN_NODES) > 0);
}

static void start(void)
{
    shmwin_settings_read();
    shmwin_tool_start();
    shmwin_stuck_start();
    shmwin_progress_start();
    shmwin_host_start_watching();
    shmwin_export_start();
    shmwin_collectives_start();
    shmwin_host_start_answering(answer_hint);
}

static void prepare(void)
{
    shmwin_operands_init();
    shmwin_bypass_start();
}

static void stop(void)
{
    shmwin_bypass_stop();
    shmwin_tool_stop();
    shmwin_summary_print();
    shmwin_collectives_stop();
    shmwin_host_stop_answering();
    shmwin_progress_stop();
    shmwin_plan_cache_clear();
    shmwin_spare_drop();
    shmwin_tmpfs_close();
    shmwin_export_stop();
}

// MPI_Win_allocate_shared across nodes takes the one-node path, which refuses it on every rank and
// says why.
static bool needs_network(const struct shmwin_request *request)
{
    return request->flavor != MPI_WIN_FLAVOR_SHARED && shmwin_host_spans_nodes(request->win);
}

static int bid(const struct shmwin_request *request)
{
    bool spans = needs_network(request);
    if (shmwin_tool && !shmwin_creating)
        shmwin_tool->request(request, spans);
    if (!spans || shmwin_spanning_is_wanted(request))
        return (int)shmwin_settings[SHMWIN_SETTING_PRIORITY];
    shmwin_foreign_note(request);
    if (!shmwin_creating)
        shmwin_summary_note_declined(request);
    return -1;
}

static int create(const struct shmwin_request *request)
{
    shmwin_creator *creator = needs_network(request) ? shmwin_spanning_create : shmwin_create;
    return shmwin_tool && !shmwin_creating ? shmwin_tool->create(request, creator)
                                           : creator(request);
}

const struct shmwin_component shmwin_component = {declare, open_component, start, prepare, stop,
                                                  bid,     create};
