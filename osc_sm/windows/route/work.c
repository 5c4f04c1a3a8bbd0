#include "osc_sm/windows/route/work.h"

#include <string.h>

void shmwin_for_each_work(const struct shmwin_operation *operation, shmwin_worker *worker)
{
    enum shmwin_action action = operation->call->action;
    struct shmwin_cursor target, operand, result;
    struct shmwin_queue_work work = {action,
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
        memcpy(operands, operation->compare, work.bytes);
        memcpy(operands + work.bytes, (const void *)operation->origin.address, work.bytes);
        shmwin_cursor_run(&operand, (uintptr_t)operands, 2 * work.bytes);
    } else if (operation->origin.bytes) {
        shmwin_buffer_cursor(&operation->origin, 0, &operand);
    }
    if (shmwin_action_fetches(action)) {
        shmwin_buffer_cursor(&operation->result, 0, &result);
        work.result = &result;
    }
    if (work.bytes)
        worker(operation, &work);

    work.op = SHMWIN_NO_OP;
    work.bytes = operation->target.bytes - work.bytes;
    if (action == SHMWIN_FETCH_UPDATE && work.bytes)
        worker(operation, &work);
}
