#include "osc_sm/setup/expose.h"

#include "osc_sm/config/settings.h"
#include "osc_sm/mpool/export.h"
#include "osc_sm/sync/progress.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

// What a dynamic window is taken to hold, for the size of its stripe table.
#define DYNAMIC_BYTES_PER_RANK ((size_t)128 << 10)

static bool is_dynamic(const struct shmwin_window *window)
{
    return window->win->w_flavor == MPI_WIN_FLAVOR_DYNAMIC;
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
           shmwin_regions_bytes(most) * (size_t)window->ranks > limit.rlim_cur / PARTS_OF_LIMIT)
        most /= 2;
    return most;
}

int shmwin_expose(struct shmwin_window *window, struct shmwin_offer *offer)
{
    window->exposures = calloc((size_t)window->ranks, sizeof *window->exposures);
    if (!window->exposures)
        return -ENOMEM;
    offer->stripes = (uintptr_t)&window->stripes;
    offer->max_regions = is_dynamic(window) ? count_region_slots(window) : 0;
    if (window->ranks == 1)
        return 0;
    if (!offer->is_on_device)
        offer->place = window->exported = shmwin_export_open(
            (const void *)offer->base, offer->bytes, window->hints.of[SHMWIN_HINT_REMAP]);
    int error = shmwin_endpoint_open(shmwin_settings[SHMWIN_SETTING_PROCESS_VM], &offer->endpoint);
    return error ? error : shmwin_progress_start_queues();
}

static size_t count_data(const struct shmwin_window *window, const struct shmwin_offer *offers)
{
    size_t total = 0;
    for (int rank = 0; rank < window->ranks; rank++)
        total += is_dynamic(window) ? DYNAMIC_BYTES_PER_RANK
                                    : shmwin_min(offers[rank].bytes, UINT32_MAX);
    return total;
}

// The region tables follow the control state. Only the pages in use cost memory.
static int map_control(struct shmwin_window *window, const struct shmwin_agreement *agreement,
                       int fd)
{
    const struct shmwin_offer *offers = agreement->offers;
    size_t data = count_data(window, offers);
    size_t tables = shmwin_window_control_bytes(window->ranks, data), end = tables;
    for (int rank = 0; is_dynamic(window) && rank < window->ranks; rank++)
        end += shmwin_regions_bytes(offers[rank].max_regions);
    int error = shmwin_window_map(window, fd, offers[0].file.id, end, 0);
    if (error)
        return error;
    if (is_dynamic(window))
        shmwin_segment_hide_from_core(window->segment);
    for (int rank = 0; is_dynamic(window) && rank < window->ranks; rank++) {
        window->exposures[rank].table = (void *)(window->segment->base + tables);
        tables += shmwin_regions_bytes(offers[rank].max_regions);
    }
    return shmwin_window_attach_control(window, data, agreement->localities);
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
static void map_peer(struct shmwin_window *window, int rank, const struct shmwin_offer *offer)
{
    struct shmwin_peer *peer = &window->peers[rank];
    struct shmwin_exposure *exposure = &window->exposures[rank];
    exposure->region = (struct shmwin_region){offer->base, offer->bytes, offer->place};
    uintptr_t start = offer->base, end = offer->base + offer->bytes;
    if (rank == window->rank) {
        peer->address = start;
    } else if (shmwin_view_open(&offer->place, NULL, &exposure->view)) {
        start = offer->place.start;
        end = offer->place.end;
        peer->address = (uintptr_t)exposure->view.at - (start - offer->base);
    } else {
        return;
    }
    peer->first = (ptrdiff_t)(start - offer->base);
    peer->reach = end - start;
    peer->key = exposure->queue.key_bias + offer->base;
    peer->has_base = peer->reach && peer->reach == peer->bytes;
}

static enum shmwin_route find_route(const struct shmwin_window *window)
{
    bool any_direct = false, any_queued = false;
    for (int rank = 0; rank < window->ranks; rank++) {
        const struct shmwin_peer *peer = &window->peers[rank];
        any_direct |= rank != window->rank && peer->reach;
        any_queued |= peer->reach < peer->bytes;
    }
    if (is_dynamic(window))
        return SHMWIN_PER_REGION;
    return !any_queued ? SHMWIN_DIRECT : any_direct ? SHMWIN_MIXED : SHMWIN_QUEUED;
}

int shmwin_meet_peers(struct shmwin_window *window, struct shmwin_agreement *agreement, int fd)
{
    int error = map_control(window, agreement, fd);
    if (!error && is_dynamic(window))
        error = own_table(window, agreement->offers[window->rank].max_regions);
    for (int rank = 0; !error && rank < window->ranks; rank++) {
        const struct shmwin_offer *offer = &agreement->offers[rank];
        window->exposures[rank].queue =
            (struct shmwin_queue){shmwin_endpoint_hold(offer->endpoint.id), &window->stripes,
                                  offer->stripes, shmwin_stripes_bias(rank)};
        map_peer(window, rank, offer);
    }
    enum shmwin_route route = find_route(window);
    window->hints.of[SHMWIN_HINT_ROUTE] = (uint8_t)route;
    // A rank that only serves has queues too. Without checks, an access may stray from the memory
    // that is mapped.
    bool serves = window->exported.end - window->exported.start < window->peers[window->rank].bytes;
    window->has_queues =
        window->ranks > 1 && (route != SHMWIN_DIRECT || serves || !shmwin_window_checks(window));
    return error;
}

void shmwin_withdraw(struct shmwin_window *window)
{
    for (int rank = 0; window->exposures && rank < window->ranks; rank++) {
        shmwin_view_close(&window->exposures[rank].view);
        shmwin_endpoint_let_go(window->exposures[rank].queue.connection);
    }
    shmwin_view_keeper_clear(&window->views);
    free(window->exposures);
    if (window->regions)
        shmwin_regions_destroy(window->regions, shmwin_export_close);
    free(window->regions);
    if (!shmwin_place_is_private(&window->exported))
        shmwin_export_close(&window->exported);
}
