#include "shmem/queue/outbox.h"

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"
#include "shmem/queue/drain.h"
#include "shmem/queue/inbox.h"
#include "shmem/queue/ordering.h"
#include "shmem/queue/vm_update.h"
#include "shmem/sync/fence.h"
#include "shmem/sync/mutex.h"
#include "shmem/sync/wait.h"

#include <stdlib.h>

enum {
    PATIENCE_NS = 3000, // before a stalled lane is drained: about what draining a chunk costs
    STEPS_PER_CLOCK = 8,
    SLOTS_AHEAD = 8,
    LIGHT_RING = 2 * SHMWIN_LANE_CHUNK,
    LONG_RING_FROM = 2048,    // bytes of a payload; the lines of a shorter one all move at once
    ONE_COPY_UP_TO = 1 << 30, // as shmwin_vm_copy_run allows
    MOST_SENDERS = SHMWIN_LANES + SHMWIN_MOST_CLIENTS,
    RETRY_NS = 1000 * 1000, // before draining again, after process_vm_* has failed on a page
};

// What only the origin knows of a message.
struct note {
    const struct shmwin_queue *queue;
    struct shmwin_destination destination;
    uint32_t ring_end;
};

// The private state of one lane. Message numbers and ring positions only grow, and wrap.
struct shmwin_sender {
    struct shmwin_connection *connection;
    struct shmwin_lane *lane;
    uint32_t posted, reaped; // messages
    uint32_t ring_head, ring_tail;
    uint32_t next_at_nudge;
    uint32_t index; // among the senders
    uint64_t refused_until;
    bool away;
    struct note notes[SHMWIN_LANE_SLOTS];
};

// Never held while waiting, so whatever was read before a wait is read again after it.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_sender own_senders[SHMWIN_LANES];
static struct shmwin_sender *senders[MOST_SENDERS]; // those, and then the senders of pair lanes
static uint32_t sender_count = SHMWIN_LANES;
static uint32_t
    pending[MOST_SENDERS / 32];        // a bit for each sender with messages that are not reaped
_Atomic uint32_t shmwin_pending_lanes; // the number of those bits
static uint32_t last_bound;
static const struct shmwin_sender *long_ring_user; // until its lane is empty again
static uint32_t long_ring_head;                    // where the last user has left off

#define FOR_EACH_PENDING(sender) \
    for (uint32_t word = 0; word < (sender_count + 31) / 32; word++) \
        for (uint32_t left = pending[word]; left; left &= left - 1) \
            if (((sender) = senders[word * 32 + (uint32_t)__builtin_ctz(left)]))

static struct note *note_of(struct shmwin_sender *sender, uint32_t number)
{
    return &sender->notes[number % SHMWIN_LANE_SLOTS];
}

static bool has_result(const struct note *note)
{
    return note->destination.run || note->destination.cursor;
}

static void copy_result(struct shmwin_sender *sender, uint32_t number,
                        struct shmwin_destination destination)
{
    struct shmwin_slot *slot = shmwin_lane_slot(sender->lane, number);
    char *result = shmwin_lane_payload(sender->lane, &slot->message).result;
    if (destination.run) {
        shmwin_copy(destination.run, result, slot->message.bytes);
        return;
    }
    struct shmwin_cursor packed;
    shmwin_cursor_run(&packed, (uintptr_t)result, slot->message.bytes);
    shmwin_transfer(destination.cursor, &packed, slot->message.bytes);
}

static uint32_t ring_size(const struct shmwin_sender *sender)
{
    return sender == long_ring_user ? SHMWIN_LONG_RING : SHMWIN_LANE_RING;
}

// All that is in flight may have to be drained, if the target turns out to be away.
static uint32_t most_in_flight(const struct shmwin_sender *sender)
{
    return sender == long_ring_user ? SHMWIN_LONG_RING / 4 : SHMWIN_LANE_RING;
}

static char *ring_at(const struct shmwin_sender *sender, uint32_t position)
{
    char *ring = sender == long_ring_user ? shmwin_own_endpoint->long_ring : sender->lane->ring;
    return ring + (position & (ring_size(sender) - 1));
}

// The long ring is used only once this process has sent as many bytes as the ring has, so that one
// that sends little does not pay for its pages.
static bool has_long_ring(uint32_t bytes)
{
    static uint32_t sent;
    if (sent < SHMWIN_LONG_RING && (sent += bytes) >= SHMWIN_LONG_RING)
        memset(shmwin_own_endpoint->long_ring, 0, SHMWIN_LONG_RING); // the peers then fault less
    return sent >= SHMWIN_LONG_RING;
}

// A pair lane lies in the peer's file, out of reach of the long ring.
static void take_long_ring_if_free(struct shmwin_sender *sender)
{
    if (long_ring_user || sender->posted != sender->reaped || sender->index >= SHMWIN_LANES)
        return;
    long_ring_user = sender;
    sender->ring_head = sender->ring_tail = long_ring_head;
}

// Where the ring of a lane that has become empty continues. It starts over early, so that light
// traffic touches few pages.
static uint32_t after_rest(uint32_t head)
{
    return head < LIGHT_RING ? head : 0;
}

// Releases the results that were copied out to a thread that finds nothing pending.
static void count_pending(int change)
{
    uint32_t count = atomic_load_explicit(&shmwin_pending_lanes, memory_order_relaxed);
    atomic_store_explicit(&shmwin_pending_lanes, count + (uint32_t)change, memory_order_release);
}

static void rest(struct shmwin_sender *sender)
{
    pending[sender->index / 32] &= ~(UINT32_C(1) << sender->index % 32);
    count_pending(-1);
    if (sender == long_ring_user) {
        long_ring_user = NULL;
        long_ring_head = sender->ring_head;
    }
    sender->ring_head = sender->ring_tail = after_rest(sender->ring_head);
}

// The target still holds the lines of a lane's own ring. Taking them back one by one would take
// longer than the copy into them.
static void take_ring_lines(const struct shmwin_sender *sender, uint32_t start, size_t bytes)
{
    for (size_t at = 0; at < bytes && sender != long_ring_user; at += SHMWIN_LINE)
        shmwin_prefetch_to_write(&sender->lane->ring[(start + at) % SHMWIN_LANE_RING]);
}

// Frees message `number` and all before it, if it is done. One look suffices: they finish in order.
static bool try_reap(struct shmwin_sender *sender, uint32_t number)
{
    if ((int32_t)(number - sender->reaped) < 0)
        return true;
    if (shmwin_lane_is_posted(sender->lane, number))
        return false;
    for (; sender->reaped != number + 1; sender->reaped++)
        if (has_result(note_of(sender, sender->reaped)))
            copy_result(sender, sender->reaped, note_of(sender, sender->reaped)->destination);
    sender->ring_tail = note_of(sender, number)->ring_end;
    if (sender->reaped == sender->posted)
        rest(sender);
    return true;
}

static void call(struct shmwin_sender *sender)
{
    // This releases the posts so far to the target's change_polling, also if that answers an
    // earlier ring of the doorbell.
    atomic_store_explicit(&sender->lane->polling,
                          shmwin_polling(sender->connection->handle.id, SHMWIN_CALLED),
                          memory_order_release);
    shmwin_endpoint_call(sender->connection, (uint32_t)shmwin_min(sender->index, SHMWIN_PAIR_LANE));
}

static unsigned polling_of(const struct shmwin_sender *sender)
{
    return atomic_load_explicit(&sender->lane->polling, memory_order_relaxed) & SHMWIN_POLLING_MASK;
}

static void keep_polling(struct shmwin_sender *sender)
{
    unsigned polling = polling_of(sender);
    if (polling != SHMWIN_CALLED)
        sender->away = false;
    if (polling == SHMWIN_UNWATCHED)
        call(sender);
}

static bool can_drain(struct shmwin_sender *sender)
{
    if (sender->refused_until && shmwin_now_ns() >= sender->refused_until)
        sender->refused_until = 0;
    return !sender->refused_until && shmwin_vm_is_allowed(&sender->connection->process);
}

// Rings the doorbell first, so that a target that answers during the drain is seen to be back.
static bool drain(struct shmwin_sender *sender)
{
    if (!can_drain(sender) || !shmwin_lane_try_consume(sender->lane))
        return false;
    if (polling_of(sender) != SHMWIN_CALLED)
        call(sender);
    uint32_t next = shmwin_lane_next(sender->lane);
    while (next != sender->posted &&
           shmwin_drain(sender->lane, note_of(sender, next)->queue, sender->posted))
        next = shmwin_lane_next(sender->lane);
    if (next != sender->posted)
        sender->refused_until = shmwin_now_ns() + RETRY_NS;
    shmwin_lane_end_consume(sender->lane);
    sender->away = true;
    return true;
}

struct watch {
    unsigned steps;
    uint32_t next;
    uint64_t since;
};

// Whether the target has stopped serving the lane. The cache line with `next` is read seldom,
// because each read slows a target that is at work. On a crowded node a step may be a time slice.
static bool stands_still(const struct shmwin_sender *sender, struct watch *watch)
{
    if (++watch->steps % STEPS_PER_CLOCK && !shmwin_wait_is_crowded())
        return false;
    uint64_t now = shmwin_now_ns();
    if (!watch->since)
        watch->since = now;
    uint64_t chunks = 1 + (sender->ring_head - sender->ring_tail) / SHMWIN_LANE_CHUNK;
    if (now - watch->since < chunks * PATIENCE_NS)
        return false;
    uint32_t before = watch->next;
    watch->next = shmwin_lane_next(sender->lane);
    watch->since = now;
    return watch->next == before;
}

// With `may_give_up`, it returns false once process_vm_* is denied, which a drain may find out.
static bool await_or_give_up(struct shmwin_sender *sender, uint32_t number, bool may_give_up)
{
    struct shmwin_waiter waiter = {
        .cause = {SHMWIN_AWAITS_QUEUE, 0, note_of(sender, number)->queue}};
    struct watch watch = {.next = sender->reaped};
    // The next messages are likely to need as much of the ring, so its cache lines are prefetched
    // during the wait.
    uint32_t in_use = sender->ring_head - sender->ring_tail;
    if (in_use <= SHMWIN_LANE_CHUNK && number + 1 == sender->posted)
        take_ring_lines(sender, after_rest(sender->ring_head), in_use);
    while (!try_reap(sender, number)) {
        // Results are copied out as they come, while the target works on the next ones.
        if (has_result(note_of(sender, sender->reaped)) && try_reap(sender, sender->reaped))
            continue;
        if (may_give_up && !shmwin_vm_is_allowed(&sender->connection->process))
            return false;
        keep_polling(sender);
        bool has_drained = (sender->away || stands_still(sender, &watch)) && drain(sender);
        shmwin_mutex_unlock(&mutex);
        // Serve our own inbox meanwhile: the target may be waiting for us in the same way, or
        // draining because it thinks that we are away.
        if (!shmwin_inbox_serve() && !has_drained)
            shmwin_wait(&waiter, NULL);
        shmwin_mutex_lock(&mutex);
    }
    return true;
}

static void await(struct shmwin_sender *sender, uint32_t number)
{
    await_or_give_up(sender, number, false);
}

static void bind(struct shmwin_sender *sender, struct shmwin_lane *lane,
                 struct shmwin_connection *connection)
{
    if (sender->connection)
        sender->connection->sender = NULL;
    sender->connection = connection;
    sender->lane = lane;
    sender->away = false;
    sender->refused_until = 0;
    connection->sender = senders[sender->index] = sender;
    // The first post releases this store.
    atomic_store_explicit(&lane->polling, shmwin_polling(connection->handle.id, SHMWIN_UNWATCHED),
                          memory_order_relaxed);
}

// Binds the pair lane in the peer's file, which the connection then keeps for good.
static bool bind_pair_lane(struct shmwin_connection *connection)
{
    uint32_t index = SHMWIN_LANES;
    while (index < sender_count && senders[index])
        index++;
    struct shmwin_sender *sender =
        connection->pair_out && index < MOST_SENDERS ? calloc(1, sizeof *sender) : NULL;
    if (!sender)
        return false;
    sender->index = index;
    sender_count += index == sender_count;
    bind(sender, connection->pair_out, connection);
    return true;
}

// Takes the lanes in turn, skipping busy ones. If all are busy, it may only wait for one.
static void seek_lane(struct shmwin_connection *connection)
{
    for (int tries = 0; tries < SHMWIN_LANES; tries++) {
        uint32_t index = ++last_bound % SHMWIN_LANES;
        struct shmwin_sender *sender = &own_senders[index];
        if (try_reap(sender, sender->posted - 1)) {
            sender->index = index;
            bind(sender, &shmwin_own_endpoint->lanes[index], connection);
            return;
        }
    }
    struct shmwin_sender *oldest = &own_senders[(last_bound + 1) % SHMWIN_LANES];
    drain(oldest);
    if (!try_reap(oldest, oldest->posted - 1) && (can_drain(oldest) || !bind_pair_lane(connection)))
        await(oldest, oldest->posted - 1);
}

// A payload does not wrap: it starts over at the ring's beginning.
static uint32_t ring_start(const struct shmwin_sender *sender, uint32_t bytes)
{
    uint32_t to_end = ring_size(sender) - (sender->ring_head & (ring_size(sender) - 1));
    return sender->ring_head + (bytes <= to_end ? 0 : to_end);
}

static struct shmwin_sender *sender_with_room(struct shmwin_connection *connection,
                                              uint32_t ring_bytes)
{
    for (;;) {
        struct shmwin_sender *sender = connection->sender;
        if (!sender)
            seek_lane(connection);
        else if (sender->posted - sender->reaped == SHMWIN_LANE_SLOTS)
            await(sender, sender->reaped + SHMWIN_LANE_SLOTS / 2);
        else if (ring_start(sender, ring_bytes) + ring_bytes - sender->ring_tail >
                 most_in_flight(sender))
            await(sender, sender->reaped);
        else
            return sender;
    }
}

SHMWIN_INLINE struct shmwin_draft draft_message(const struct shmwin_queue *queue,
                                                struct shmwin_message message,
                                                struct shmwin_destination destination)
{
    uint32_t ring_bytes = (uint32_t)shmwin_message_ring_bytes(&message);
    shmwin_mutex_lock(&mutex);
    struct shmwin_sender *sender = sender_with_room(queue->connection, ring_bytes);
    if (ring_bytes >= LONG_RING_FROM && has_long_ring(ring_bytes))
        take_long_ring_if_free(sender);
    uint32_t start = ring_start(sender, ring_bytes);
    sender->ring_head = start + ring_bytes;
    *note_of(sender, sender->posted) = (struct note){queue, destination, sender->ring_head};

    struct shmwin_slot *slot = shmwin_lane_slot(sender->lane, sender->posted);
    if (sender->posted - sender->reaped - 1 < SHMWIN_LANE_SLOTS - SLOTS_AHEAD - 1)
        shmwin_prefetch_to_write(shmwin_lane_slot(sender->lane, sender->posted + SLOTS_AHEAD));
    if (ring_bytes)
        take_ring_lines(sender, start,
                        shmwin_message_step_bytes(&message) +
                            shmwin_message_operand_bytes(&message));
    message.is_in_burst = !ring_bytes && sender->posted - sender->reaped >= SLOTS_AHEAD;
    message.payload =
        (uint32_t)((ring_bytes ? ring_at(sender, start) : slot->data) - (char *)sender->lane);
    slot->message = message;
    return (struct shmwin_draft){sender, shmwin_lane_payload(sender->lane, &message)};
}

struct shmwin_draft shmwin_outbox_draft(const struct shmwin_queue *queue,
                                        struct shmwin_message message,
                                        struct shmwin_destination destination)
{
    return draft_message(queue, message, destination);
}

void shmwin_outbox_post(struct shmwin_sender *sender)
{
    if (sender->posted == sender->reaped)
        count_pending(1);
    shmwin_lane_post(sender->lane, sender->posted++);
    pending[sender->index / 32] |= UINT32_C(1) << sender->index % 32;
    keep_polling(sender);
    shmwin_mutex_unlock(&mutex);
}

// With the draft inline, the message goes from registers straight to its slot.
void shmwin_outbox_put(const struct shmwin_queue *queue, uintptr_t target, const void *origin,
                       size_t bytes)
{
    struct shmwin_message message = {.action = SHMWIN_PUT,
                                     .op = SHMWIN_REPLACE,
                                     .type = SHMWIN_U8,
                                     .bytes = (uint16_t)bytes,
                                     .address = target};
    struct shmwin_draft draft = draft_message(queue, message, (struct shmwin_destination){0});
    shmwin_copy(draft.payload.operand, origin, bytes);
    shmwin_outbox_post(draft.sender);
}

static bool is_away(const struct shmwin_sender *sender)
{
    return sender && sender->away && polling_of(sender) == SHMWIN_CALLED;
}

bool shmwin_outbox_finds_away(const struct shmwin_queue *queue)
{
    shmwin_mutex_lock(&mutex);
    bool away = is_away(queue->connection->sender);
    shmwin_mutex_unlock(&mutex);
    return away;
}

bool shmwin_outbox_try_vm_copy(const struct shmwin_queue *queue, bool puts, uintptr_t here,
                               uintptr_t there, size_t bytes)
{
    struct shmwin_connection *connection = queue->connection;
    shmwin_mutex_lock(&mutex);
    const struct shmwin_sender *sender = connection->sender;
    bool is_done = bytes <= ONE_COPY_UP_TO && (!sender || sender->posted == sender->reaped) &&
                   shmwin_vm_is_allowed(&connection->process) &&
                   shmwin_vm_copy_run(&connection->process, puts, here, there, bytes) == bytes;
    shmwin_mutex_unlock(&mutex);
    return is_done;
}

bool shmwin_outbox_can_drain(const struct shmwin_queue *queue)
{
    shmwin_mutex_lock(&mutex);
    bool allowed = shmwin_vm_is_allowed(&queue->connection->process);
    shmwin_mutex_unlock(&mutex);
    return allowed;
}

size_t shmwin_outbox_skip_lane(const struct shmwin_queue *queue,
                               const struct shmwin_queue_work *work)
{
    bool puts = work->action == SHMWIN_PUT;
    if (!shmwin_outbox_can_drain(queue))
        return 0;
    if (shmwin_outbox_has_pending())
        shmwin_outbox_flush(queue->stripes, queue, false);
    shmwin_mutex_lock(&mutex);
    size_t done =
        work->action == SHMWIN_UPDATE
            ? shmwin_vm_update(queue, work)
            : shmwin_vm_copy(&queue->connection->process, puts, puts ? work->operand : work->result,
                             work->target, work->bytes);
    shmwin_mutex_unlock(&mutex);
    return done;
}

static bool flush_sender(struct shmwin_sender *sender, const struct shmwin_stripes *stripes,
                         bool results_only, bool may_give_up)
{
    for (uint32_t number = sender->posted; number-- != sender->reaped;) {
        const struct note *note = note_of(sender, number);
        if (note->queue->stripes == stripes && (!results_only || has_result(note)))
            return await_or_give_up(sender, number, may_give_up);
    }
    return true;
}

void shmwin_outbox_flush(const struct shmwin_stripes *stripes, const struct shmwin_queue *queue,
                         bool results_only)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_sender *sender;
    if (!queue) {
        FOR_EACH_PENDING (sender)
            flush_sender(sender, stripes, results_only, false);
    } else if (queue->connection->sender) {
        flush_sender(queue->connection->sender, stripes, results_only, false);
    }
    shmwin_mutex_unlock(&mutex);
}

bool shmwin_outbox_try_complete(const struct shmwin_queue *queue)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_sender *sender = queue->connection->sender;
    bool is_complete = shmwin_vm_is_allowed(&queue->connection->process) &&
                       (!sender || flush_sender(sender, queue->stripes, false, true));
    shmwin_mutex_unlock(&mutex);
    return is_complete;
}

// Without a call, the peer may be skipping the lane after a burst, or just about to drop it. The
// mutex keeps this from waiting for a later message, which the peer's thread might not see.
void shmwin_outbox_urge(const struct shmwin_queue *queue)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_sender *sender = queue->connection->sender;
    if (sender) {
        call(sender);
        if (shmwin_ordering_needs_wait(queue->connection->endpoint))
            flush_sender(sender, queue->stripes, false, false);
    }
    shmwin_mutex_unlock(&mutex);
}

static void nudge(struct shmwin_sender *sender)
{
    if (try_reap(sender, sender->posted - 1))
        return;
    keep_polling(sender);
    uint32_t next = shmwin_lane_next(sender->lane);
    if (next == sender->next_at_nudge)
        drain(sender);
    sender->next_at_nudge = next;
}

void shmwin_outbox_nudge(void)
{
    if (!shmwin_mutex_try(&mutex))
        return;
    struct shmwin_sender *sender;
    FOR_EACH_PENDING (sender)
        nudge(sender);
    shmwin_mutex_unlock(&mutex);
}

void shmwin_outbox_forget(const struct shmwin_connection *connection)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_sender *sender = connection->sender;
    if (sender && sender->index >= SHMWIN_LANES) {
        senders[sender->index] = NULL;
        free(sender);
    } else if (sender) {
        sender->connection = NULL;
    }
    shmwin_mutex_unlock(&mutex);
}

void shmwin_outbox_reset(void)
{
    for (uint32_t index = 0; index < sender_count; index++) {
        if (index >= SHMWIN_LANES)
            free(senders[index]);
        else if (senders[index])
            own_senders[index] = (struct shmwin_sender){0};
        senders[index] = NULL;
    }
    sender_count = SHMWIN_LANES;
    long_ring_user = NULL;
    shmwin_pending_lanes = 0;
    memset(pending, 0, sizeof pending);
}
