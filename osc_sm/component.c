// The component's life cycle, and its bid for windows.
#include "osc_sm/host/component.h"
#include "osc_sm/bypass/entries.h"
#include "osc_sm/config/settings.h"
#include "osc_sm/datatype/operand.h"
#include "osc_sm/datatype/plan_cache.h"
#include "osc_sm/host/watch.h"
#include "osc_sm/layers/summary.h"
#include "osc_sm/mpool/export.h"
#include "osc_sm/mpool/foreign.h"
#include "osc_sm/setup/create.h"
#include "osc_sm/setup/spare.h"
#include "osc_sm/sync/progress.h"

static bool declare(void)
{
    return shmwin_settings_declare() && shmwin_tally_declare();
}

static const char *answer_hint(MPI_Win win, const char *key, const char *offered, bool *accepted)
{
    return shmwin_hints_answer(&shmwin_window_of(win)->hints, key, offered, accepted);
}

static void start(void)
{
    shmwin_settings_read();
    shmwin_progress_start();
    shmwin_host_start_watching();
    shmwin_export_start((enum shmwin_pool_use)shmwin_settings[SHMWIN_SETTING_POOL]);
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
    shmwin_summary_print();
    shmwin_host_stop_answering();
    shmwin_progress_stop();
    shmwin_plan_cache_clear();
    shmwin_spare_drop();
    shmwin_export_stop();
}

// A shared window across nodes is taken too, to refuse it on every rank and say why.
static int bid(const struct shmwin_request *request)
{
    if (request->flavor != MPI_WIN_FLAVOR_SHARED && shmwin_host_spans_nodes(request->win)) {
        shmwin_foreign_note(request);
        return -1;
    }
    return (int)shmwin_settings[SHMWIN_SETTING_PRIORITY];
}

const struct shmwin_component shmwin_component = {declare, start, prepare,
                                                  stop,    bid,   shmwin_create};
