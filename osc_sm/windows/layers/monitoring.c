#include "osc_sm/windows/layers/monitoring.h"

#include "osc_sm/runtime/host/job.h"

static bool is_wanted(const struct shmwin_window *window)
{
    (void)window;
    return shmwin_host_is_monitoring();
}

// As for Open MPI's components, a get is an empty message and an answer.
static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    int rank = shmwin_host_job_rank(shmwin_host_window_group(call->window->win), call->rank);
    if (rank >= 0)
        shmwin_host_monitor(rank, operation->origin.bytes, false);
    if (rank >= 0 && shmwin_action_fetches(call->action))
        shmwin_host_monitor(rank, operation->result.bytes, true);
    return shmwin_layers_operate(layer->below, operation);
}

const struct shmwin_layer_class shmwin_monitoring_layer = {
    .bytes = sizeof(struct shmwin_layer), .is_wanted = is_wanted, .operate = operate};
