#include "osc_sm/tools/check/rma/racing.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/tools/check/accesses/freed.h"
#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/tools/check/accesses/signals.h"
#include "osc_sm/tools/check/rma/epochs.h"
#include "osc_sm/tools/check/rma/operations.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/windows/route/attach.h"
#include "shmem/sync/mutex.h"

#include <stdio.h>

struct racing {
    struct shmwin_layer layer;
    struct shmwin_watched watched;
    bool is_idle; // no flush can end anything before the next operation
};

static struct shmwin_watched *watched_of(struct shmwin_layer *layer)
{
    return &((struct racing *)layer)->watched;
}

static bool is_wanted(const struct shmwin_window *window)
{
    return shmwin_annex_bytes(window) > 0;
}

static int attach(MPI_Win win, void *base, size_t size)
{
    shmwin_check_enter(); // what came before was not in the window
    shmwin_freed_forget(watched_of(shmwin_layer_of(shmwin_window_of(win), &shmwin_racing_layer)));
    if (shmwin_sampling_covers((uintptr_t)base, size)) // peers will reach it by other ways
        shmwin_sampling_pause();
    int status = shmwin_attach(win, base, size);
    shmwin_count_zones((uintptr_t)base, status == MPI_SUCCESS ? size : 0, 1);
    shmwin_check_leave();
    return status;
}

static int detach(MPI_Win win, const void *base)
{
    const struct shmwin_regions *regions = shmwin_window_of(win)->regions;
    struct shmwin_region region, after;
    shmwin_check_enter();
    bool was_there = regions && shmwin_regions_find(regions->table, (uintptr_t)base, &region);
    int status = shmwin_detach(win, base);
    if (was_there && !shmwin_regions_find(regions->table, (uintptr_t)base, &after))
        shmwin_count_zones(region.base, region.bytes, -1);
    shmwin_check_leave();
    return status;
}

static void create(struct shmwin_layer *layer, struct shmwin_window *window)
{
    shmwin_check_enter();
    if (!shmwin_watch(watched_of(layer), window, layer->shared)) {
        shmwin_say("there is no memory to check a window for races");
        PMPI_Abort(MPI_COMM_SELF, MPI_ERR_NO_MEM);
    }
    shmwin_sampling_add(watched_of(layer));
    shmwin_check_leave();
    window->make_request = shmwin_checked_request;
    window->module.SHMWIN_SLOT(win_attach) = attach;
    window->module.SHMWIN_SLOT(win_detach) = detach;
}

static void meet(struct shmwin_layer *layer, struct shmwin_window *window)
{
    if (window->freeing_since_ns) // not by MPI_Finalize, where ranks free in different orders
        shmwin_check_free(watched_of(layer));
}

static void discard(struct shmwin_layer *layer)
{
    shmwin_check_enter();
    shmwin_sampling_remove(watched_of(layer));
    shmwin_signals_forget(watched_of(layer));
    shmwin_pending_forget(watched_of(layer));
    shmwin_unwatch(watched_of(layer));
    shmwin_check_leave();
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    if (!operation->route)
        return shmwin_layers_operate(layer->below, operation);
    if (((struct racing *)layer)->is_idle)
        ((struct racing *)layer)->is_idle = false;
    struct shmwin_flight flight = shmwin_check_before_operation(watched_of(layer), operation);
    int status = shmwin_layers_operate(layer->below, operation);
    shmwin_check_after_operation(&flight, operation);
    return status;
}

// Global Arrays polls with millions of flushes. With no operation pending they order only loads and
// stores, so they are skipped where the compiler does not show us those.
static void skip_idle_flushes(struct shmwin_layer *layer)
{
    if (!shmwin_runtime->is_instrumented && !*shmwin_threads_in_use &&
        !shmwin_pending_any(watched_of(layer)))
        ((struct racing *)layer)->is_idle = true;
}

static int synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    if (((struct racing *)layer)->is_idle && shmwin_sync_is_flush(sync->kind))
        return shmwin_layers_synchronize(layer->below, sync);
    uint32_t site = shmwin_caller();
    shmwin_check_before_sync(watched_of(layer), sync, site);
    int status = shmwin_layers_synchronize(layer->below, sync);
    if (status == MPI_SUCCESS)
        shmwin_check_after_sync(watched_of(layer), sync, site);
    if (sync->kind == SHMWIN_SYNC_FLUSH_LOCAL_ALL)
        skip_idle_flushes(layer);
    return status;
}

void shmwin_racing_note_broken_rule(const struct shmwin_window *window, const char *call,
                                    const char *rule)
{
    struct shmwin_layer *layer = shmwin_layer_of(window, &shmwin_racing_layer);
    if (!layer)
        return;
    struct shmwin_party_to_race party = shmwin_own_party(SHMWIN_CALL, shmwin_caller());
    struct shmwin_finding finding =
        shmwin_finding_of(watched_of(layer)->record, SHMWIN_BROKEN_RULE, party, party);
    snprintf(finding.text, sizeof finding.text, "calls %s, but %s", call, rule);
    shmwin_runtime->lock();
    shmwin_finding_add(finding);
    shmwin_runtime->unlock();
}

const struct shmwin_layer_class shmwin_racing_layer = {.bytes = sizeof(struct racing),
                                                       .is_wanted = is_wanted,
                                                       .shared_bytes = shmwin_annex_bytes,
                                                       .create = create,
                                                       .free = meet,
                                                       .discard = discard,
                                                       .operate = operate,
                                                       .synchronize = synchronize};
