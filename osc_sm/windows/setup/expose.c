#include "osc_sm/windows/setup/expose.h"

#include "osc_sm/alloc_mem/export.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/window/control.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

// What a dynamic window is taken to hold, for the size of its stripe table.
#define DYNAMIC_BYTES_PER_RANK ((size_t)128 << 10)

static bool is_dynamic(const struct shmwin_window *window)
{
    return window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
}

// Every rank maps all tables, which by default must not use up an address-space limit.
static size_t count_region_slots(const struct shmwin_window *window)
{
    enum { PARTS_OF_LIMIT = 64, FEWEST = 1024 };
    size_t most = (size_t)shmwin_settings[SHMWIN_SETTING_MAX_REGIONS];
    struct rlimit limit;
    if (!shmwin_setting_is_preset(SHMWIN_SETTING_MAX_REGIONS) || getrlimit(RLIMIT_AS, &limit) != 0)
        return most;
    while (most > FEWEST &&
           shmwin_regions_bytes(most) * (size_t)window->hot.ranks > limit.rlim_cur / PARTS_OF_LIMIT)
        most /= 2;
    return most;
}

int shmwin_expose(struct shmwin_window *window, struct shmwin_member *member)
{
    window->exposures = calloc((size_t)window->hot.ranks, sizeof *window->exposures);
    if (!window->exposures)
        return -ENOMEM;
    member->stripes = (uintptr_t)&window->hot.stripes;
    member->max_regions = is_dynamic(window) ? count_region_slots(window) : 0;
    if (window->hot.ranks == 1)
        return 0;
    if (!member->is_on_device)
        member->file_range = window->exported = shmwin_export_open(
            (const void *)member->base, member->bytes, window->hints.of[SHMWIN_HINT_REMAP]);
    int error = shmwin_endpoint_open(shmwin_settings[SHMWIN_SETTING_PROCESS_VM], &member->endpoint);
    return error ? error : shmwin_progress_start_queues();
}

static size_t count_data(const struct shmwin_window *window, const struct shmwin_member *members)
{
    size_t total = 0;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        total += is_dynamic(window) ? DYNAMIC_BYTES_PER_RANK
                                    : shmwin_min(members[rank].bytes, UINT32_MAX);
    return total;
}

// The region tables follow the control state. Only the pages in use cost memory.
static int map_control(struct shmwin_window *window, const struct shmwin_roster *roster, int fd)
{
    const struct shmwin_member *members = roster->members;
    size_t data = count_data(window, members);
    size_t tables = shmwin_control_bytes(window->hot.ranks, data), end = tables;
    for (int rank = 0; is_dynamic(window) && rank < window->hot.ranks; rank++)
        end += shmwin_regions_bytes(members[rank].max_regions);
    int error = shmwin_control_map(window, fd, members[0].file.id, end, 0);
    if (error)
        return error;
    if (is_dynamic(window))
        shmwin_segment_hide_from_core(window->segment);
    for (int rank = 0; is_dynamic(window) && rank < window->hot.ranks; rank++) {
        window->exposures[rank].table = (void *)(window->segment->base + tables);
        tables += shmwin_regions_bytes(members[rank].max_regions);
    }
    return shmwin_control_attach(window, data, roster->localities);
}

static int own_table(struct shmwin_window *window, size_t max_regions)
{
    struct shmwin_regions *regions = malloc(sizeof *regions);
    struct shmwin_region_table *table = (void *)window->exposures[window->rank].table;
    int error = regions ? shmwin_regions_create(regions, table, max_regions) : -ENOMEM;
    if (error)
        free(regions);
    else
        window->regions = regions;
    return error;
}

// Our own memory is direct wherever it is.
static void map_target(struct shmwin_window *window, int rank, const struct shmwin_member *member)
{
    struct shmwin_target *target = &window->targets[rank];
    struct shmwin_exposure *exposure = &window->exposures[rank];
    exposure->region = (struct shmwin_region){member->base, member->bytes, member->file_range};
    uintptr_t start = member->base, end = member->base + member->bytes;
    if (member->is_on_device)
        return;
    if (rank == window->rank) {
        target->address = start;
    } else if (shmwin_view_open(&member->file_range, NULL, &exposure->view)) {
        start = member->file_range.start;
        end = member->file_range.end;
        target->address = (uintptr_t)exposure->view.at - (start - member->base);
    } else {
        return;
    }
    target->first = (ptrdiff_t)(start - member->base);
    target->reach = end - start;
    target->key = exposure->queue.key_bias + member->base;
    target->has_base = target->reach && target->reach == member->bytes;
}

static enum shmwin_route_name name_route(const struct shmwin_window *window)
{
    bool any_direct = false, any_queued = false;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        const struct shmwin_target *target = &window->targets[rank];
        any_direct |= rank != window->rank && target->reach;
        any_queued |= target->reach < window->parts[rank].bytes;
    }
    if (is_dynamic(window))
        return SHMWIN_PER_REGION;
    return !any_queued ? SHMWIN_DIRECT : any_direct ? SHMWIN_MIXED : SHMWIN_QUEUED;
}

// Whether this rank takes part in queues. It does even if it only serves its peers' operations, and
// also with checks off, since an access may then stray from the memory that is mapped.
static bool has_queues(const struct shmwin_window *window)
{
    bool serves = window->exported.end - window->exported.start < window->parts[window->rank].bytes;
    return window->hot.ranks > 1 && (window->hints.of[SHMWIN_HINT_ROUTE] != SHMWIN_DIRECT ||
                                     serves || !shmwin_window_checks(window));
}

static const struct shmwin_route *route_to(const struct shmwin_window *window, int rank,
                                           const struct shmwin_member *member)
{
    if (is_dynamic(window))
        return &shmwin_dynamic_route;
    if (rank == window->rank && member->is_on_device)
        return &shmwin_device_route;
    if (!window->route->complete)
        return &shmwin_direct_route;
    if (rank == window->rank)
        return &shmwin_own_route;
    return window->targets[rank].reach ? &shmwin_split_route : &shmwin_queued_route;
}

static void choose_routes(struct shmwin_window *window, const struct shmwin_member *members)
{
    window->hints.of[SHMWIN_HINT_ROUTE] = (uint8_t)name_route(window);
    window->route = has_queues(window) ? &shmwin_queued_route : &shmwin_direct_route;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        window->targets[rank].route = route_to(window, rank, &members[rank]);
        // A dynamic window's route checks the regions.
        window->parts[rank].valid = is_dynamic(window)
                                        ? (struct shmwin_span){PTRDIFF_MIN, PTRDIFF_MAX}
                                        : (struct shmwin_span){0, (ptrdiff_t)members[rank].bytes};
    }
}

int shmwin_meet_peers(struct shmwin_window *window, struct shmwin_roster *roster, int fd)
{
    int error = map_control(window, roster, fd);
    if (!error && is_dynamic(window))
        error = own_table(window, roster->members[window->rank].max_regions);
    for (int rank = 0; !error && rank < window->hot.ranks; rank++) {
        const struct shmwin_member *member = &roster->members[rank];
        window->exposures[rank].queue =
            (struct shmwin_queue){shmwin_endpoint_hold(member->endpoint.id), &window->hot.stripes,
                                  member->stripes, shmwin_stripes_bias(rank)};
        map_target(window, rank, member);
    }
    choose_routes(window, roster->members);
    return error;
}

void shmwin_withdraw(struct shmwin_window *window)
{
    for (int rank = 0; window->exposures && rank < window->hot.ranks; rank++) {
        shmwin_view_close(&window->exposures[rank].view);
        shmwin_endpoint_let_go(window->exposures[rank].queue.connection);
    }
    shmwin_view_keeper_clear(&window->views);
    free(window->exposures);
    if (window->regions)
        shmwin_regions_destroy(window->regions, shmwin_export_close);
    free(window->regions);
    if (!shmwin_range_is_private(&window->exported))
        shmwin_export_close(&window->exported);
}
