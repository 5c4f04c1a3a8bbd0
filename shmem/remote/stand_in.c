#include "shmem/remote/stand_in.h"

#include "shmem/atomic/single.h"
#include "shmem/remote/vm.h"

struct stripe_set {
    uint64_t words[SHMWIN_MOST_STRIPES / 64];
};

static bool copy_all_alike(struct shmwin_lane *lane, struct shmwin_link *link, uint32_t end)
{
    uint32_t first = shmwin_lane_next(lane), number = first;
    enum shmwin_action action = shmwin_lane_slot(lane, first)->message.action;
    struct shmwin_vm_batch batch;
    shmwin_vm_begin(&batch, link, action == SHMWIN_PUT);
    for (; number != end && shmwin_lane_slot(lane, number)->message.action == action; number++) {
        struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
        struct shmwin_payload payload = shmwin_lane_payload(lane, slot, &slot->message);
        struct shmwin_plan plan;
        struct shmwin_cursor packed, target;
        shmwin_cursor_run(&packed, (uintptr_t)(batch.writes ? payload.operand : payload.result),
                          slot->message.bytes);
        shmwin_message_target(&slot->message, payload, &plan, &target);
        shmwin_vm_add(&batch, &packed, &target, slot->message.bytes);
    }
    if (!shmwin_vm_end(&batch))
        return false;
    while (first != number)
        shmwin_lane_finish(lane, first++);
    return true;
}

static void collect_stripes(struct stripe_set *set, const struct shmwin_remote *remote,
                            struct shmwin_cursor target, size_t bytes)
{
    while (bytes) {
        uintptr_t key = shmwin_cursor_address(&target) + remote->key_bias;
        size_t run =
            shmwin_min(shmwin_cursor_run_length(&target), SHMWIN_GRANULE - key % SHMWIN_GRANULE);
        uint32_t index = shmwin_guard_index(remote->guard, key);
        set->words[index / 64] |= UINT64_C(1) << index % 64;
        shmwin_cursor_pass(&target, run, 1);
        bytes -= run;
    }
}

static void release_index(const struct shmwin_guard *guard, uint32_t index)
{
    shmwin_guard_release(guard, &guard->stripes[index]);
}

static void own_index(const struct shmwin_guard *guard, uint32_t index)
{
    shmwin_guard_own_index(guard, index);
}

static void for_each_ascending(const struct stripe_set *set, const struct shmwin_guard *guard,
                               void (*act)(const struct shmwin_guard *, uint32_t))
{
    for (uint32_t word = 0; word < SHMWIN_COUNT_OF(set->words); word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            act(guard, word * 64 + (uint32_t)__builtin_ctzl(bits));
}

// Applies the message to a packed copy of its target. Returns whether that is to be written back.
static bool update_copy(const struct shmwin_message *message, struct shmwin_payload payload,
                        struct shmwin_cursor copy)
{
    if (message->action == SHMWIN_SWAP) {
        shmwin_swap_plainly(message->bytes, (void *)shmwin_cursor_address(&copy), payload.operand,
                            payload.operand + message->bytes, payload.result);
        return !memcmp(payload.result, payload.operand, message->bytes);
    }
    struct shmwin_update update = {.op = message->op, .type = message->type};
    struct shmwin_cursor operand, result;
    shmwin_cursor_run(&operand, (uintptr_t)payload.operand, message->bytes);
    shmwin_cursor_run(&result, (uintptr_t)payload.result, message->bytes);
    shmwin_update_bulk(&update, &copy, &operand, shmwin_message_fetches(message) ? &result : NULL,
                       message->bytes);
    return message->op != SHMWIN_NO_OP;
}

static bool update_next(struct shmwin_lane *lane, const struct shmwin_remote *remote)
{
    static alignas(SHMWIN_LINE) char scratch[SHMWIN_LANE_CHUNK];
    uint32_t number = shmwin_lane_next(lane);
    struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
    const struct shmwin_message *message = &slot->message;
    struct shmwin_payload payload = shmwin_lane_payload(lane, slot, message);
    struct shmwin_plan plan;
    struct shmwin_cursor target, copy;
    shmwin_message_target(message, payload, &plan, &target);
    shmwin_cursor_run(&copy, (uintptr_t)scratch, message->bytes);

    struct stripe_set stripes = {0};
    collect_stripes(&stripes, remote, target, message->bytes);
    for_each_ascending(&stripes, remote->guard, own_index);
    bool needs_old = message->action != SHMWIN_UPDATE || message->op != SHMWIN_REPLACE;
    bool done = !needs_old || shmwin_vm_copy(remote->link, false, &copy, &target, message->bytes);
    if (done && update_copy(message, payload, copy))
        done = shmwin_vm_copy(remote->link, true, &copy, &target, message->bytes);
    for_each_ascending(&stripes, remote->guard, release_index);
    if (done)
        shmwin_lane_finish(lane, number);
    return done;
}

bool shmwin_stand_in(struct shmwin_lane *lane, const struct shmwin_remote *remote, uint32_t end)
{
    enum shmwin_action action = shmwin_lane_slot(lane, shmwin_lane_next(lane))->message.action;
    if (action == SHMWIN_PUT || action == SHMWIN_GET)
        return copy_all_alike(lane, remote->link, end);
    return update_next(lane, remote);
}
