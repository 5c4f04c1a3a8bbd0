#include "osc_sm/windows/route/device_memory.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/host/accelerator.h"
#include "osc_sm/windows/route/queued.h"
#include "osc_sm/windows/route/work.h"
#include "shmem/queue/device_work.h"

// A failed copy aborts the job, because the origin's call has already returned and cannot report
// it.
static void copy_or_abort(void *to, const void *from, size_t bytes)
{
    if (shmwin_host_copy(to, from, bytes) == MPI_SUCCESS)
        return;
    shmwin_say("Open MPI could not copy %zu bytes of a window on a GPU", bytes);
    PMPI_Abort(MPI_COMM_SELF, MPI_ERR_INTERN);
}

bool shmwin_admit_device_memory(const struct shmwin_window *window, const void *base, size_t bytes)
{
    static const struct shmwin_device host = {shmwin_host_is_on_device, copy_or_abort};
    if (!window->may_meet_devices || !bytes || !shmwin_host_is_on_device(base))
        return false;
    shmwin_device = &host;
    return true;
}

static int resolve(struct shmwin_operation *operation)
{
    const struct shmwin_window *window = operation->call->window;
    operation->target.address += window->exposures[window->rank].region.base;
    return MPI_SUCCESS;
}

static void work(const struct shmwin_operation *operation, const struct shmwin_queue_work *work)
{
    shmwin_device_carry_out(operation->update.stripes, work);
}

static void carry_out(const struct shmwin_operation *operation)
{
    shmwin_for_each_work(operation, work);
}

const struct shmwin_route shmwin_device_route = {resolve, carry_out, carry_out,
                                                 shmwin_complete_queued};
