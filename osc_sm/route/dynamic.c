#include "osc_sm/route/dynamic.h"

#include "osc_sm/module.h"
#include "osc_sm/mpool/export.h"

#include <errno.h>

static int refuse_flavor(const struct shmwin_window *window, const char *call)
{
    return shmwin_refuse(window, call, MPI_ERR_RMA_FLAVOR,
                         "the window is not from MPI_Win_create_dynamic");
}

static int refuse_attach(const struct shmwin_window *window, const struct shmwin_region *region,
                         int error)
{
    static const char call[] = "MPI_Win_attach";
    if (error == -ENOSPC)
        return shmwin_refuse(window, call, MPI_ERR_RMA_ATTACH,
                             "%zu regions are attached already; raise osc_shmwin_max_regions",
                             window->regions->slots.size);
    return shmwin_refuse(window, call, MPI_ERR_RMA_ATTACH, "%zu bytes at %#lx %s", region->bytes,
                         region->base,
                         error == -EEXIST ? "overlap a region that is attached"
                                          : "are GPU memory, which needs another osc component");
}

int shmwin_attach(ompi_win_t *win, void *base, size_t size)
{
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_region region = {.base = (uintptr_t)base, .bytes = size};
    if (!window->regions)
        return refuse_flavor(window, "MPI_Win_attach");
    if (size > PTRDIFF_MAX || region.base > PTRDIFF_MAX - size)
        return shmwin_refuse(window, "MPI_Win_attach", MPI_ERR_SIZE,
                             "%td bytes at %p do not fit an address space", (ptrdiff_t)size, base);
    if (size && shmwin_host_has_devices() && shmwin_host_is_on_device(base))
        return refuse_attach(window, &region, -ENODEV);
    bool may_remap = window->hints.of[SHMWIN_HINT_REMAP] && window->ranks > 1;
    region.place = shmwin_export_open(base, size, may_remap);
    int error = shmwin_regions_attach(window->regions, &region);
    if (!error)
        return MPI_SUCCESS;
    shmwin_export_close(&region.place);
    return refuse_attach(window, &region, error);
}

int shmwin_detach(ompi_win_t *win, const void *base)
{
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_region region;
    if (!window->regions)
        return refuse_flavor(window, "MPI_Win_detach");
    if (shmwin_regions_detach(window->regions, (uintptr_t)base, &region))
        return shmwin_refuse(window, "MPI_Win_detach", MPI_ERR_BASE, "no region starts at %p",
                             base);
    shmwin_export_close(&region.place);
    return MPI_SUCCESS;
}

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
        shmwin_view_open(&region->place, &window->views, view);
    return true;
}

bool shmwin_dynamic_find(struct shmwin_window *window, int rank, struct shmwin_span touched,
                         struct shmwin_mapped *mapping, struct shmwin_view *held)
{
    struct shmwin_region region;
    if (opal_using_threads()) {
        if (!look_up(window, rank, touched, &region, held))
            return false;
        *mapping = shmwin_mapped_of(&region, held);
        return true;
    }
    struct shmwin_exposure *last = &window->exposures[rank];
    uint64_t version = shmwin_regions_version(last->table);
    if (version != last->table_version || !holds(&last->region, touched)) {
        struct shmwin_view view;
        if (!look_up(window, rank, touched, &region, &view))
            return false;
        if (view.segment) { // kept, it would hold another window's memory after that is freed
            *held = view;
            *mapping = shmwin_mapped_of(&region, held);
            return true;
        }
        shmwin_view_close(&last->view);
        last->view = view;
        last->region = region;
        last->table_version = version;
    }
    *mapping = shmwin_mapped_of(&last->region, &last->view);
    return true;
}

int shmwin_dynamic_check_blocks(const struct shmwin_call *call, const struct shmwin_typemap *layout)
{
    if (!shmwin_window_checks(call->window))
        return MPI_SUCCESS;
    const struct shmwin_region_table *table = call->window->exposures[call->rank].table;
    struct shmwin_region region = {0};
    struct shmwin_cursor cursor;
    shmwin_typemap_cursor(layout, (uintptr_t)call->disp, &cursor);
    for (size_t left = layout->bytes, run; left; left -= run) {
        uintptr_t address = shmwin_cursor_address(&cursor);
        if (address - region.base >= region.bytes && !shmwin_regions_find(table, address, &region))
            return shmwin_refuse(call->window, call->name, MPI_ERR_RMA_RANGE,
                                 "%zu bytes at address %#tx on target %d reach %#lx, where no "
                                 "memory is attached" SHMWIN_UNLESS_UNCHECKED,
                                 layout->bytes, call->disp, call->rank, address);
        run = shmwin_min(shmwin_cursor_run_length(&cursor), region.base + region.bytes - address);
        shmwin_cursor_pass(&cursor, run, 1);
    }
    return MPI_SUCCESS;
}
