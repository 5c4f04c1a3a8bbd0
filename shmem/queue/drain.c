#include "shmem/queue/drain.h"

#include "shmem/queue/vm_update.h"

// Credits `bytes` to the messages from the next one up to but without `end`. Returns whether all of
// them are now done.
static bool note_done(struct shmwin_lane *lane, uint32_t end, size_t bytes)
{
    for (uint32_t number = shmwin_lane_next(lane); number != end; number++) {
        struct shmwin_message *message = &shmwin_lane_slot(lane, number)->message;
        size_t left = (size_t)(message->bytes - message->done);
        if (bytes < left) {
            message->done = (uint16_t)(message->done + bytes);
            return false;
        }
        bytes -= left;
        shmwin_lane_finish(lane, number);
    }
    return true;
}

static bool copy_all_alike(struct shmwin_lane *lane, struct shmwin_process *process, uint32_t end)
{
    uint32_t number = shmwin_lane_next(lane);
    enum shmwin_action action = shmwin_lane_slot(lane, number)->message.action;
    struct shmwin_vm_batch batch;
    shmwin_vm_begin(&batch, process, action == SHMWIN_PUT);
    for (; number != end && shmwin_lane_slot(lane, number)->message.action == action; number++) {
        struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
        struct shmwin_rest rest;
        shmwin_message_rest(&slot->message, shmwin_lane_payload(lane, &slot->message), &rest);
        shmwin_vm_add(&batch, batch.writes ? &rest.operand : &rest.result, &rest.target,
                      rest.bytes);
    }
    return note_done(lane, number, shmwin_vm_end(&batch));
}

static bool update_next(struct shmwin_lane *lane, const struct shmwin_queue *queue)
{
    uint32_t number = shmwin_lane_next(lane);
    struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
    struct shmwin_rest rest;
    shmwin_message_rest(&slot->message, shmwin_lane_payload(lane, &slot->message), &rest);
    size_t done = shmwin_vm_update(
        queue,
        &(struct shmwin_queue_work){slot->message.action, slot->message.op, slot->message.type,
                                    &rest.target, &rest.operand, &rest.result, rest.bytes, false});
    return note_done(lane, number + 1, done);
}

bool shmwin_drain(struct shmwin_lane *lane, const struct shmwin_queue *queue, uint32_t end)
{
    enum shmwin_action action = shmwin_lane_slot(lane, shmwin_lane_next(lane))->message.action;
    if (action == SHMWIN_PUT || action == SHMWIN_GET)
        return copy_all_alike(lane, &queue->connection->process, end);
    return update_next(lane, queue);
}
