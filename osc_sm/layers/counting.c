#include "osc_sm/layers/counting.h"

#include "osc_sm/config/settings.h"
#include "osc_sm/layers/summary.h"

struct counting {
    struct shmwin_layer layer;
    struct shmwin_tally *own;
};

static void add(struct shmwin_layer *layer, enum shmwin_counter counter, uint64_t amount)
{
    shmwin_tally_add(((struct counting *)layer)->own, counter, amount);
}

static struct shmwin_tally *tallies_of(const struct shmwin_window *window)
{
    return (struct shmwin_tally *)(void *)window->tallies;
}

static bool is_wanted(const struct shmwin_window *window)
{
    (void)window;
    return shmwin_settings[SHMWIN_SETTING_REPORT];
}

static void create(struct shmwin_layer *layer, struct shmwin_window *window)
{
    ((struct counting *)layer)->own = &tallies_of(window)[window->rank];
    add(layer, SHMWIN_HUGE_BYTES, window->huge_bytes);
}

static void summarize(struct shmwin_layer *layer, struct shmwin_window *window)
{
    (void)layer;
    if (window->rank == 0)
        shmwin_summary_note(window, tallies_of(window));
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    enum shmwin_action action = operation->call->action;
    add(layer,
        action == SHMWIN_PUT   ? SHMWIN_PUTS
        : action == SHMWIN_GET ? SHMWIN_GETS
                               : SHMWIN_ACCUMULATES,
        1);
    add(layer, SHMWIN_BYTES, operation->target.bytes);
    if (operation->route && operation->route != &shmwin_direct_route)
        add(layer, SHMWIN_QUEUED_CALLS, 1);
    return shmwin_layers_operate(layer->below, operation);
}

static int synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    if (sync->kind >= SHMWIN_SYNC_COMPLETE && !sync->window->route->complete)
        return shmwin_layers_synchronize(layer->below, sync);
    uint64_t start = shmwin_now_ns();
    int status = shmwin_layers_synchronize(layer->below, sync);
    add(layer, SHMWIN_WAIT_NS, shmwin_now_ns() - start);
    return status;
}

const struct shmwin_layer_class shmwin_counting_layer = {
    sizeof(struct counting), is_wanted, create, summarize, operate, synchronize};
