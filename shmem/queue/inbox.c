#include "shmem/queue/inbox.h"

#include "shmem/atomic/single.h"
#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"
#include "shmem/queue/device_work.h"
#include "shmem/sync/fence.h"
#include "shmem/sync/mutex.h"

// A lane is no longer watched once it has been empty for this many polls, counted over all lanes
// together.
enum { MOST_IDLE_POLLS = 1 << 14 };

// After a message of a burst, its lane is skipped for this many polls. Each poll would take from
// the origin the cache line of the slot that it is writing.
enum { POLLS_BEHIND_BURST = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_connection *watch_list;
_Atomic size_t shmwin_watched_lanes; // changed under the mutex

static void copy(const struct shmwin_message *message, struct shmwin_payload payload)
{
    bool puts = message->action == SHMWIN_PUT;
    if (!message->steps && !message->done) {
        char *target = (char *)message->address;
        shmwin_copy(puts ? target : payload.result, puts ? payload.operand : target,
                    message->bytes);
        return;
    }
    struct shmwin_rest rest;
    shmwin_message_rest(message, payload, &rest);
    shmwin_transfer(puts ? &rest.target : &rest.result, puts ? &rest.operand : &rest.target,
                    rest.bytes);
}

static void update_many(const struct shmwin_update *update, const struct shmwin_message *message,
                        struct shmwin_payload payload)
{
    struct shmwin_rest rest;
    shmwin_message_rest(message, payload, &rest);
    shmwin_update_bulk(update, &rest.target, &rest.operand,
                       shmwin_message_fetches(message) ? &rest.result : NULL, rest.bytes);
}

// Any block may be on the device, since an access to a dynamic window can span regions.
SHMWIN_COLD static bool try_device(const struct shmwin_message *message,
                                   struct shmwin_payload payload)
{
    bool is_on_device = shmwin_device_holds(message->address);
    for (size_t i = 1; i < message->steps && !is_on_device; i++)
        is_on_device = shmwin_device_holds((uintptr_t)payload.steps[i].offset);
    if (!is_on_device)
        return false;
    struct shmwin_rest rest;
    shmwin_message_rest(message, payload, &rest);
    shmwin_device_carry_out((const struct shmwin_stripes *)message->stripes,
                            &(struct shmwin_queue_work){message->action, message->op, message->type,
                                                        &rest.target, &rest.operand, &rest.result,
                                                        rest.bytes, false});
    return true;
}

static void carry_out(const struct shmwin_message *message, struct shmwin_payload payload)
{
    if (SHMWIN_UNLIKELY(shmwin_device) && try_device(message, payload))
        return;
    if (message->action == SHMWIN_PUT || message->action == SHMWIN_GET) {
        copy(message, payload);
        return;
    }
    struct shmwin_stripes *stripes = (struct shmwin_stripes *)message->stripes;
    struct shmwin_update update = {message->op, message->type, stripes,
                                   shmwin_stripes_bias(shmwin_stripes_rank(stripes))};
    void *target = (void *)message->address;
    if (message->action == SHMWIN_SWAP)
        shmwin_swap_one(&update, target, payload.operand, payload.operand + message->bytes,
                        payload.result);
    else if (!message->steps && message->bytes == shmwin_type_extent(update.type))
        shmwin_update_one(&update, target, payload.operand,
                          shmwin_message_fetches(message) ? payload.result : NULL);
    else
        update_many(&update, message, payload);
}

// The payload's cache lines are in the origin's cache, and arrive sooner if all are prefetched at
// once.
static void fetch_payload(const struct shmwin_message *message, struct shmwin_payload payload)
{
    const char *end = (const char *)payload.steps + shmwin_message_ring_bytes(message);
    for (const char *line = (const char *)payload.steps; line < end; line += SHMWIN_LINE)
        if (line < payload.result)
            __builtin_prefetch(line);
        else
            shmwin_prefetch_to_write(line);
    // Linux maps many pages of the ring for a load, but only one for the store of a result.
    if (payload.result < end)
        (void)*(const volatile char *)(end - 1);
}

// Whether the lane leads to this process. It cannot be bound to another target while a message is
// posted, so this also tells whom that message is for.
static bool is_ours(struct shmwin_lane *lane)
{
    uint64_t polling = atomic_load_explicit(&lane->polling, memory_order_relaxed);
    return shmwin_polling(polling, 0) == shmwin_polling(shmwin_own_endpoint_id, 0);
}

static int serve_lane(struct shmwin_connection *connection)
{
    struct shmwin_lane *lane = connection->watched;
    if (connection->polls_to_skip) {
        connection->polls_to_skip--;
        return 0;
    }
    if (!shmwin_lane_is_posted(lane, shmwin_lane_next(lane)) || !is_ours(lane) ||
        !shmwin_lane_try_consume(lane))
        return 0;
    int served = 0;
    for (uint32_t number = shmwin_lane_next(lane);
         served < SHMWIN_LANE_SLOTS && shmwin_lane_is_posted(lane, number) && is_ours(lane);
         number++, served++) {
        struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
        struct shmwin_message message = slot->message;
        if (message.is_in_burst && served > 1)
            shmwin_prefetch_to_write(shmwin_lane_slot(lane, number + 4));
        connection->polls_to_skip = message.is_in_burst ? POLLS_BEHIND_BURST : 0;
        struct shmwin_payload payload = shmwin_lane_payload(lane, &message);
        fetch_payload(&message, payload);
        carry_out(&message, payload);
        shmwin_lane_finish(lane, number);
    }
    shmwin_lane_end_consume(lane);
    return served;
}

// Does nothing to a lane that is now bound to another target.
static bool change_polling(struct shmwin_lane *lane, unsigned from, unsigned to)
{
    uint64_t expected = shmwin_polling(shmwin_own_endpoint_id, from);
    return atomic_compare_exchange_strong(&lane->polling, &expected,
                                          shmwin_polling(shmwin_own_endpoint_id, to));
}

static void answer(struct shmwin_client *client)
{
    uint32_t called_about = atomic_exchange(&client->lane, 0);
    struct shmwin_connection *connection = called_about ? shmwin_endpoint_find(client->id) : NULL;
    struct shmwin_lane *lane =
        connection ? shmwin_endpoint_lane_from(connection, client, called_about - 1) : NULL;
    if (!lane)
        return;
    if (!change_polling(lane, SHMWIN_CALLED, SHMWIN_WATCHED))
        return;
    if (!connection->watched) {
        connection->next_watched = watch_list;
        watch_list = connection;
        shmwin_watched_lanes++;
    }
    connection->watched = lane;
    connection->idle_polls = 0;
    connection->polls_to_skip = 0;
}

static void answer_doorbell(struct shmwin_endpoint *endpoint)
{
    uint64_t rung = atomic_exchange(&endpoint->doorbell, 0);
    size_t clients = shmwin_min(endpoint->client_count, SHMWIN_MOST_CLIENTS);
    for (; rung; rung &= rung - 1)
        for (size_t i = (size_t)__builtin_ctzl(rung); i < clients; i += 64)
            answer(&endpoint->clients[i]);
}

// A message that is posted just as its lane is dropped waits for the origin's next call, which the
// origin makes whenever it waits or runs MPI's progress.
static int serve_watched(void)
{
    int served = 0;
    size_t polls = atomic_load_explicit(&shmwin_watched_lanes, memory_order_relaxed);
    for (struct shmwin_connection **at = &watch_list, *connection; (connection = *at);) {
        int messages = serve_lane(connection);
        served += messages;
        connection->idle_polls = messages ? 0 : connection->idle_polls + polls;
        if (connection->idle_polls < MOST_IDLE_POLLS) {
            at = &connection->next_watched;
            continue;
        }
        change_polling(connection->watched, SHMWIN_WATCHED, SHMWIN_UNWATCHED);
        connection->watched = NULL;
        *at = connection->next_watched;
        shmwin_watched_lanes--;
    }
    return served;
}

static int serve_and_unlock(void)
{
    struct shmwin_endpoint *endpoint = shmwin_own_endpoint;
    if (atomic_load_explicit(&endpoint->doorbell, memory_order_relaxed))
        answer_doorbell(endpoint);
    int served = serve_watched();
    shmwin_mutex_unlock(&mutex);
    return served;
}

int shmwin_inbox_serve(void)
{
    return shmwin_inbox_may_have_work() && shmwin_mutex_try(&mutex) ? serve_and_unlock() : 0;
}

int shmwin_inbox_serve_in_turn(void)
{
    shmwin_mutex_lock(&mutex);
    return serve_and_unlock();
}

void shmwin_inbox_hold(void)
{
    shmwin_mutex_lock(&mutex);
}

void shmwin_inbox_let_go(void)
{
    shmwin_mutex_unlock(&mutex);
}

void shmwin_inbox_forget(const struct shmwin_connection *connection)
{
    shmwin_mutex_lock(&mutex);
    for (struct shmwin_connection **at = &watch_list; *at; at = &(*at)->next_watched) {
        if (*at == connection) {
            *at = connection->next_watched;
            shmwin_watched_lanes--;
            break;
        }
    }
    shmwin_mutex_unlock(&mutex);
}

void shmwin_inbox_reset(void)
{
    watch_list = NULL;
    shmwin_watched_lanes = 0;
}
