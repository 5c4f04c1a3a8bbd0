// A queue of operations on one process's private memory, in its origin's shared memory.
//
// Only the origin posts. Messages are carried out in order by whoever holds the lane's `consuming`
// flag: usually the target, or the origin itself when the target is away, which means that it is
// not calling MPI. An empty lane may be bound to another target. Zeroed state is valid.
#pragma once

#include "shmem/data/cursor.h"
#include "shmem/data/element.h"

#include <stdatomic.h>

enum {
    SHMWIN_LANE_SLOTS = 128,
    SHMWIN_LANE_RING = 128 * 1024,
    SHMWIN_LANE_CHUNK = 16 * 1024, // the most bytes of the target that one message covers
    SHMWIN_SLOT_DATA = 28,
};

enum shmwin_action { SHMWIN_PUT, SHMWIN_GET, SHMWIN_UPDATE, SHMWIN_FETCH_UPDATE, SHMWIN_SWAP };

// The low bits of a lane's `polling`. The others are those of the target's endpoint id.
enum { SHMWIN_UNWATCHED, SHMWIN_CALLED, SHMWIN_WATCHED, SHMWIN_POLLING_MASK = 3 };

struct shmwin_message {
    uint8_t action, op, type;
    bool is_in_burst; // of small messages that the origin does not wait for
    uint32_t payload; // its offset from the lane's start: in the slot, the ring or the long ring
    uint16_t steps;   // of the target's layout; 0 for one run at `address`
    uint16_t bytes;
    uint16_t done;     // bytes that the origin had done when process_vm_* stopped short
    uintptr_t stripes; // of the window, in the target's address space
    uintptr_t address;
};

// A payload is the steps, then the packed operand, then room for the packed result.
struct shmwin_slot {
    alignas(SHMWIN_LINE) struct shmwin_message message;
    char data[SHMWIN_SLOT_DATA];
    _Atomic uint32_t state;
};

struct shmwin_lane {
    alignas(SHMWIN_LINE) _Atomic uint64_t polling;
    alignas(SHMWIN_LINE) atomic_bool consuming;
    _Atomic uint32_t next; // the number of the first message that is not done
    struct shmwin_slot slots[SHMWIN_LANE_SLOTS];
    char ring[SHMWIN_LANE_RING];
};

_Static_assert(sizeof(struct shmwin_slot) == SHMWIN_LINE, "a small round trip moves one line");

// Where the parts of a payload are.
struct shmwin_payload {
    struct shmwin_step *steps;
    char *operand, *result;
};

SHMWIN_INLINE struct shmwin_slot *shmwin_lane_slot(struct shmwin_lane *lane, uint32_t number)
{
    return &lane->slots[number % SHMWIN_LANE_SLOTS];
}

SHMWIN_INLINE size_t shmwin_message_operand_bytes(const struct shmwin_message *message)
{
    if (message->action == SHMWIN_SWAP)
        return 2 * (size_t)message->bytes; // what to compare with, and the new value
    return message->action == SHMWIN_GET || message->op == SHMWIN_NO_OP ? 0 : message->bytes;
}

SHMWIN_INLINE bool shmwin_message_fetches(const struct shmwin_message *message)
{
    return message->action != SHMWIN_PUT && message->action != SHMWIN_UPDATE;
}

SHMWIN_INLINE size_t shmwin_message_step_bytes(const struct shmwin_message *message)
{
    return shmwin_round_up(message->steps * sizeof(struct shmwin_step), SHMWIN_LINE);
}

// 0 if the payload fits the slot.
SHMWIN_INLINE size_t shmwin_message_ring_bytes(const struct shmwin_message *message)
{
    size_t bytes = shmwin_message_step_bytes(message) + shmwin_message_operand_bytes(message) +
                   (shmwin_message_fetches(message) ? message->bytes : 0);
    return bytes <= SHMWIN_SLOT_DATA ? 0 : shmwin_round_up(bytes, SHMWIN_LINE);
}

SHMWIN_INLINE struct shmwin_payload shmwin_lane_payload(struct shmwin_lane *lane,
                                                        const struct shmwin_message *message)
{
    char *start = (char *)lane + message->payload;
    char *operand = start + shmwin_message_step_bytes(message);
    return (struct shmwin_payload){(struct shmwin_step *)(void *)start, operand,
                                   operand + shmwin_message_operand_bytes(message)};
}

// What is left to do of a message.
struct shmwin_rest {
    struct shmwin_plan plan;
    struct shmwin_cursor target, operand, result;
    size_t bytes;
};

SHMWIN_INLINE void shmwin_message_rest(const struct shmwin_message *message,
                                       struct shmwin_payload payload, struct shmwin_rest *rest)
{
    rest->bytes = (size_t)(message->bytes - message->done);
    if (message->steps) {
        rest->plan = (struct shmwin_plan){.steps = payload.steps, .length = message->steps};
        shmwin_cursor_start(&rest->target, &rest->plan, 0, 1);
    } else {
        shmwin_cursor_run(&rest->target, message->address, message->bytes);
    }
    if (SHMWIN_UNLIKELY(message->done))
        shmwin_cursor_skip(&rest->target, message->done);
    shmwin_cursor_run(&rest->operand, (uintptr_t)payload.operand + message->done, rest->bytes);
    shmwin_cursor_run(&rest->result, (uintptr_t)payload.result + message->done, rest->bytes);
}

// The state of a slot goes from "posted" to "done", with the message's number in it. Each store
// releases the payload or the result to the acquiring load of the other side.
SHMWIN_INLINE void shmwin_lane_post(struct shmwin_lane *lane, uint32_t number)
{
    atomic_store_explicit(&shmwin_lane_slot(lane, number)->state, 2 * number + 1,
                          memory_order_release);
}

SHMWIN_INLINE bool shmwin_lane_is_posted(struct shmwin_lane *lane, uint32_t number)
{
    return atomic_load_explicit(&shmwin_lane_slot(lane, number)->state, memory_order_acquire) ==
           2 * number + 1;
}

SHMWIN_INLINE void shmwin_lane_finish(struct shmwin_lane *lane, uint32_t number)
{
    atomic_store_explicit(&shmwin_lane_slot(lane, number)->state, 2 * number + 2,
                          memory_order_release);
    atomic_store_explicit(&lane->next, number + 1, memory_order_relaxed);
}

SHMWIN_INLINE uint32_t shmwin_lane_next(struct shmwin_lane *lane)
{
    return atomic_load_explicit(&lane->next, memory_order_relaxed);
}

SHMWIN_INLINE bool shmwin_lane_try_consume(struct shmwin_lane *lane)
{
    // Pairs with the release below: it hands on `next`, and the order of the updates.
    return !atomic_exchange_explicit(&lane->consuming, true, memory_order_acquire);
}

SHMWIN_INLINE void shmwin_lane_end_consume(struct shmwin_lane *lane)
{
    atomic_store_explicit(&lane->consuming, false, memory_order_release);
}

SHMWIN_INLINE uint64_t shmwin_polling(uint64_t endpoint_id, unsigned state)
{
    return (endpoint_id & ~(uint64_t)SHMWIN_POLLING_MASK) | state;
}
