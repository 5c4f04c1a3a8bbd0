#include "osc_sm/route/job.h"

#include <string.h>

void shmwin_for_each_job(const struct shmwin_operation *operation, shmwin_job_worker *work)
{
    enum shmwin_action action = operation->call->action;
    struct shmwin_cursor target, operand, result;
    struct shmwin_queue_job job = {action,
                                   operation->update.op,
                                   operation->update.type,
                                   &target,
                                   &operand,
                                   NULL,
                                   operation->bytes,
                                   false};
    char operands[2 * sizeof(uint64_t)];
    shmwin_buffer_cursor(&operation->target, 0, &target);
    if (action == SHMWIN_SWAP) {
        memcpy(operands, operation->compare, job.bytes);
        memcpy(operands + job.bytes, (const void *)operation->origin.address, job.bytes);
        shmwin_cursor_run(&operand, (uintptr_t)operands, 2 * job.bytes);
    } else if (operation->origin.bytes) {
        shmwin_buffer_cursor(&operation->origin, 0, &operand);
    }
    if (shmwin_action_fetches(action)) {
        shmwin_buffer_cursor(&operation->result, 0, &result);
        job.result = &result;
    }
    if (job.bytes)
        work(operation, &job);

    job.op = SHMWIN_NO_OP;
    job.bytes = operation->target.bytes - job.bytes;
    if (action == SHMWIN_FETCH_UPDATE && job.bytes)
        work(operation, &job);
}
