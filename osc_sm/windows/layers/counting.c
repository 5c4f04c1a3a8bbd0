#include "osc_sm/windows/layers/counting.h"

#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/windows/layers/summary.h"

struct counting {
    struct shmwin_layer layer;
    struct shmwin_tally *own;
    atomic_bool has_queued; // some operation was queued, so flushes may wait and are timed
};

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
    struct counting *counting = (struct counting *)layer;
    counting->own = &tallies_of(window)[window->rank];
    shmwin_tally_add(counting->own, SHMWIN_HUGE_BYTES, window->huge_bytes);
}

static void summarize(struct shmwin_layer *layer, struct shmwin_window *window)
{
    (void)layer;
    if (window->rank == 0)
        shmwin_summary_note(window, tallies_of(window));
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    struct counting *counting = (struct counting *)layer;
    enum shmwin_action action = operation->call->action;
    shmwin_tally_add(counting->own,
                     action == SHMWIN_PUT   ? SHMWIN_PUTS
                     : action == SHMWIN_GET ? SHMWIN_GETS
                                            : SHMWIN_ACCUMULATES,
                     1);
    shmwin_tally_add(counting->own, SHMWIN_BYTES, operation->target.bytes);
    if (shmwin_operation_is_queued(operation)) {
        shmwin_tally_add(counting->own, SHMWIN_QUEUED_CALLS, 1);
        atomic_store_explicit(&counting->has_queued, true, memory_order_relaxed);
    }
    return shmwin_layers_operate(layer->below, operation);
}

static int synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    struct counting *counting = (struct counting *)layer;
    if (!shmwin_sync_may_wait(sync->kind, counting->has_queued))
        return shmwin_layers_synchronize(layer->below, sync);
    uint64_t start = shmwin_now_ns();
    int status = shmwin_layers_synchronize(layer->below, sync);
    shmwin_tally_add(counting->own, SHMWIN_WAIT_NS, shmwin_now_ns() - start);
    return status;
}

const struct shmwin_layer_class shmwin_counting_layer = {.bytes = sizeof(struct counting),
                                                         .is_wanted = is_wanted,
                                                         .create = create,
                                                         .free = summarize,
                                                         .operate = operate,
                                                         .synchronize = synchronize};
