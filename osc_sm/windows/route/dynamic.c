// The regions of a dynamic window, as an origin finds them. Offsets are the target's addresses.
#include "osc_sm/windows/route/queued.h"
#include "osc_sm/windows/window/refusal.h"
#include "shmem/queue/device_work.h"
#include "shmem/sync/mutex.h"

static bool holds(const struct shmwin_region *region, struct shmwin_span touched)
{
    return touched.low >= (ptrdiff_t)region->base &&
           touched.high <= (ptrdiff_t)(region->base + region->bytes);
}

// Our own memory needs no view.
static bool look_up(struct shmwin_window *window, int rank, struct shmwin_span touched,
                    struct shmwin_region *region, struct shmwin_view *view)
{
    *view = (struct shmwin_view){0};
    if (!shmwin_regions_find(window->exposures[rank].table, (uintptr_t)touched.low, region) ||
        !holds(region, touched))
        return false;
    if (rank != window->rank)
        shmwin_view_open(&region->file_range, &window->views, view);
    return true;
}

// Whether one region of `rank` holds all of `touched`. If so, the mapping lasts until the next call
// on the window, or until `held` is closed.
static bool find(struct shmwin_window *window, int rank, struct shmwin_span touched,
                 struct shmwin_mapped_span *mapping, struct shmwin_view *held)
{
    struct shmwin_region region;
    if (*shmwin_threads_in_use) {
        if (!look_up(window, rank, touched, &region, held))
            return false;
        *mapping = shmwin_mapping_of(&region, held);
        return true;
    }
    struct shmwin_exposure *last = &window->exposures[rank];
    uint64_t version = shmwin_regions_version(last->table);
    if (version != last->table_version || !holds(&last->region, touched)) {
        struct shmwin_view view;
        if (!look_up(window, rank, touched, &region, &view))
            return false;
        if (view.segment) { // not cached, or another window's memory would outlive that window
            *held = view;
            *mapping = shmwin_mapping_of(&region, held);
            return true;
        }
        shmwin_view_close(&last->view);
        last->view = view;
        last->region = region;
        last->table_version = version;
    }
    *mapping = shmwin_mapping_of(&last->region, &last->view);
    return true;
}

// For an access that spans regions: whether each of its bytes is attached.
static int check_blocks(const struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    const struct shmwin_region_table *table = call->window->exposures[call->rank].table;
    struct shmwin_region region = {0};
    struct shmwin_cursor cursor;
    shmwin_buffer_cursor(&operation->target, 0, &cursor);
    for (size_t left = operation->target.bytes, run; left; left -= run) {
        uintptr_t address = shmwin_cursor_address(&cursor);
        if (address - region.base >= region.bytes && !shmwin_regions_find(table, address, &region))
            return shmwin_refuse(call->window, call->name, MPI_ERR_RMA_RANGE,
                                 "%zu bytes at address %#tx on target %d reach %#lx, where no "
                                 "memory is attached" SHMWIN_UNLESS_UNCHECKED,
                                 operation->target.bytes, call->disp, call->rank, address);
        run = shmwin_min(shmwin_cursor_run_length(&cursor), region.base + region.bytes - address);
        shmwin_cursor_pass(&cursor, run, 1);
    }
    return MPI_SUCCESS;
}

static void resolve_own(struct shmwin_operation *operation, bool is_in_one_region)
{
    const struct shmwin_window *window = operation->call->window;
    bool may_be_on_device = is_in_one_region
                                ? shmwin_device_holds((uintptr_t)operation->touched.low)
                                : shmwin_device != NULL;
    operation->update.key_bias = window->exposures[window->rank].queue.key_bias;
    operation->route = may_be_on_device ? &shmwin_device_route : &shmwin_direct_route;
}

static int resolve(struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    struct shmwin_mapped_span mapping = {0};
    bool found = find(call->window, call->rank, operation->touched, &mapping, &operation->view);
    int status =
        found || !shmwin_window_checks(call->window) ? MPI_SUCCESS : check_blocks(operation);
    if (call->rank == call->window->rank)
        resolve_own(operation, found);
    else if (found && mapping.start == mapping.end) // no look-up will ever map these bytes
        operation->route = &shmwin_queued_route;
    else
        shmwin_resolve_mapped(operation, 0, mapping);
    return status;
}

const struct shmwin_route shmwin_dynamic_route = {.resolve = resolve,
                                                  .complete = shmwin_complete_queued};
