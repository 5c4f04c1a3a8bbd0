#include "osc_sm/windows/route/attach.h"

#include "osc_sm/alloc_mem/export.h"
#include "osc_sm/windows/route/device_memory.h"
#include "osc_sm/windows/window/refusal.h"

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
    return shmwin_refuse(window, call, MPI_ERR_RMA_ATTACH,
                         "%zu bytes at %#lx overlap a region that is attached", region->bytes,
                         region->base);
}

int shmwin_attach(MPI_Win win, void *base, size_t size)
{
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_region region = {.base = (uintptr_t)base, .bytes = size};
    if (!window->regions)
        return refuse_flavor(window, "MPI_Win_attach");
    if (size > PTRDIFF_MAX || region.base > PTRDIFF_MAX - size)
        return shmwin_refuse(window, "MPI_Win_attach", MPI_ERR_SIZE,
                             "%td bytes at %p do not fit an address space", (ptrdiff_t)size, base);
    bool may_remap = window->hints.of[SHMWIN_HINT_REMAP] && window->hot.ranks > 1;
    if (!shmwin_admit_device_memory(window, base, size))
        region.file_range = shmwin_export_open(base, size, may_remap);
    int error = shmwin_regions_attach(window->regions, &region);
    if (!error)
        return MPI_SUCCESS;
    shmwin_export_close(&region.file_range);
    return refuse_attach(window, &region, error);
}

int shmwin_detach(MPI_Win win, const void *base)
{
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_region region;
    if (!window->regions)
        return refuse_flavor(window, "MPI_Win_detach");
    if (shmwin_regions_detach(window->regions, (uintptr_t)base, &region))
        return shmwin_refuse(window, "MPI_Win_detach", MPI_ERR_BASE, "no region starts at %p",
                             base);
    shmwin_export_close(&region.file_range);
    return MPI_SUCCESS;
}
