#include "shmem/queue/drain.h"

#include "shmem/atomic/single.h"
#include "shmem/queue/vm.h"

struct stripe_set {
    uint64_t words[SHMWIN_MOST_STRIPES / 64];
};

// Notes that `bytes` more of the messages from the next one on are done, but for those from `end`.
// Returns whether that is all of them.
static bool note_done(struct shmwin_lane *lane, uint32_t end, size_t bytes)
{
    for (uint32_t number = shmwin_lane_next(lane); number != end; number++) {
        struct shmwin_message *message = &shmwin_lane_slot(lane, number)->message;
        size_t left = message->bytes - message->done;
        if (bytes < left) {
            message->done += (uint32_t)bytes;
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
        shmwin_message_rest(&slot->message, shmwin_lane_payload(lane, slot, &slot->message), &rest);
        shmwin_vm_add(&batch, batch.writes ? &rest.operand : &rest.result, &rest.target,
                      rest.bytes);
    }
    return note_done(lane, number, shmwin_vm_end(&batch));
}

static void collect_stripes(struct stripe_set *set, const struct shmwin_queue *queue,
                            struct shmwin_cursor target, size_t bytes)
{
    while (bytes) {
        uintptr_t key = shmwin_cursor_address(&target) + queue->key_bias;
        size_t run =
            shmwin_min(shmwin_cursor_run_length(&target), SHMWIN_GRANULE - key % SHMWIN_GRANULE);
        uint32_t index = shmwin_stripes_index(queue->stripes, key);
        set->words[index / 64] |= UINT64_C(1) << index % 64;
        shmwin_cursor_pass(&target, run, 1);
        bytes -= run;
    }
}

static void release_index(const struct shmwin_stripes *stripes, uint32_t index)
{
    shmwin_stripes_release(stripes, &stripes->table[index]);
}

static void own_index(const struct shmwin_stripes *stripes, uint32_t index)
{
    shmwin_stripes_own_index(stripes, index);
}

static void for_each_ascending(const struct stripe_set *set, const struct shmwin_stripes *stripes,
                               void (*act)(const struct shmwin_stripes *, uint32_t))
{
    for (uint32_t word = 0; word < SHMWIN_COUNT_OF(set->words); word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            act(stripes, word * 64 + (uint32_t)__builtin_ctzl(bits));
}

// Applies the message to a packed copy of its target. Returns whether that is to be written back.
static bool update_copy(const struct shmwin_message *message, struct shmwin_rest *rest,
                        struct shmwin_cursor copy)
{
    if (message->action == SHMWIN_SWAP) {
        char *compare = (char *)shmwin_cursor_address(&rest->operand);
        char *result = (char *)shmwin_cursor_address(&rest->result);
        shmwin_swap_plainly(rest->bytes, (void *)shmwin_cursor_address(&copy), compare,
                            compare + rest->bytes, result);
        return !memcmp(result, compare, rest->bytes);
    }
    struct shmwin_update update = {.op = message->op, .type = message->type};
    shmwin_update_bulk(&update, &copy, &rest->operand,
                       shmwin_message_fetches(message) ? &rest->result : NULL, rest->bytes);
    return message->op != SHMWIN_NO_OP;
}

// A write stops at a page that refuses it, which may be inside an element.
static void restore_element(struct shmwin_process *process, const char *old,
                            struct shmwin_cursor target, size_t offset, size_t bytes)
{
    struct shmwin_cursor from;
    shmwin_cursor_run(&from, (uintptr_t)old + offset, bytes);
    shmwin_cursor_skip(&target, offset);
    shmwin_vm_copy(process, true, &from, &target, bytes);
}

static bool needs_old_values(const struct shmwin_message *message)
{
    size_t element = shmwin_type_size(message->type);
    bool may_tear = message->steps || (element | message->address) & (element - 1);
    return message->action != SHMWIN_UPDATE || message->op != SHMWIN_REPLACE || may_tear;
}

// The caller owns the stripes. Returns the bytes done, which are whole elements.
static size_t update_rest(struct shmwin_process *process, const struct shmwin_message *message,
                          struct shmwin_rest *rest)
{
    static alignas(SHMWIN_LINE) char old[SHMWIN_LANE_CHUNK], updated[SHMWIN_LANE_CHUNK];
    struct shmwin_cursor copy;
    shmwin_cursor_run(&copy, (uintptr_t)updated, rest->bytes);
    if (needs_old_values(message)) {
        if (shmwin_vm_copy(process, false, &copy, &rest->target, rest->bytes) < rest->bytes)
            return 0;
        memcpy(old, updated, rest->bytes);
    }
    if (!update_copy(message, rest, copy))
        return rest->bytes;
    size_t written = shmwin_vm_copy(process, true, &copy, &rest->target, rest->bytes);
    size_t torn = written % shmwin_type_size(message->type);
    if (torn)
        restore_element(process, old, rest->target, written - torn, torn);
    return written - torn;
}

static bool update_next(struct shmwin_lane *lane, const struct shmwin_queue *queue)
{
    uint32_t number = shmwin_lane_next(lane);
    struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
    struct shmwin_rest rest;
    shmwin_message_rest(&slot->message, shmwin_lane_payload(lane, slot, &slot->message), &rest);

    struct stripe_set set = {0};
    collect_stripes(&set, queue, rest.target, rest.bytes);
    for_each_ascending(&set, queue->stripes, own_index);
    size_t done = update_rest(&queue->connection->process, &slot->message, &rest);
    for_each_ascending(&set, queue->stripes, release_index);
    return note_done(lane, number + 1, done);
}

bool shmwin_drain(struct shmwin_lane *lane, const struct shmwin_queue *queue, uint32_t end)
{
    enum shmwin_action action = shmwin_lane_slot(lane, shmwin_lane_next(lane))->message.action;
    if (action == SHMWIN_PUT || action == SHMWIN_GET)
        return copy_all_alike(lane, &queue->connection->process, end);
    return update_next(lane, queue);
}
