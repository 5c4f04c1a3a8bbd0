#include "shmem/remote/inbox.h"

#include "shmem/atomic/single.h"
#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"
#include "shmem/remote/office.h"
#include "shmem/sync/mutex.h"

// A lane is dropped after this many polls, of all lanes together, that it has had nothing for.
enum { MOST_IDLE_POLLS = 1 << 14 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_link *watch_list;
static _Atomic size_t watch_count; // changed under the mutex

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

static void carry_out(const struct shmwin_message *message, struct shmwin_payload payload)
{
    if (message->action == SHMWIN_PUT || message->action == SHMWIN_GET) {
        copy(message, payload);
        return;
    }
    struct shmwin_guard *guard = (struct shmwin_guard *)message->guard;
    struct shmwin_update update = {message->op, message->type, guard,
                                   shmwin_guard_bias(shmwin_guard_rank(guard))};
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

// While the next message is posted the lane cannot turn, so this tells whose message it is.
static bool is_ours(struct shmwin_lane *lane)
{
    uint64_t attention = atomic_load_explicit(&lane->attention, memory_order_relaxed);
    return shmwin_attention(attention, 0) == shmwin_attention(shmwin_own_office_id, 0);
}

static int serve_lane(struct shmwin_lane *lane)
{
    if (!shmwin_lane_is_posted(lane, shmwin_lane_next(lane)) || !is_ours(lane) ||
        !shmwin_lane_try_consume(lane))
        return 0;
    int served = 0;
    for (uint32_t number = shmwin_lane_next(lane);
         served < SHMWIN_LANE_SLOTS && shmwin_lane_is_posted(lane, number) && is_ours(lane);
         number++, served++) {
        struct shmwin_slot *slot = shmwin_lane_slot(lane, number);
        struct shmwin_message message = slot->message;
        carry_out(&message, shmwin_lane_payload(lane, slot, &message));
        shmwin_lane_finish(lane, number);
    }
    shmwin_lane_end_consume(lane);
    return served;
}

// Does nothing to a lane that has turned to another target.
static bool change_attention(struct shmwin_lane *lane, unsigned from, unsigned to)
{
    uint64_t expected = shmwin_attention(shmwin_own_office_id, from);
    return atomic_compare_exchange_strong(&lane->attention, &expected,
                                          shmwin_attention(shmwin_own_office_id, to));
}

static void answer(struct shmwin_caller *caller)
{
    uint32_t called_about = atomic_exchange(&caller->lane, 0);
    struct shmwin_link *link = called_about ? shmwin_office_find(caller->id) : NULL;
    struct shmwin_lane *lane =
        link ? shmwin_office_lane_from(link, caller, called_about - 1) : NULL;
    if (!lane)
        return;
    if (!change_attention(lane, SHMWIN_CALLED, SHMWIN_WATCHED))
        return;
    if (!link->watched) {
        link->next_watched = watch_list;
        watch_list = link;
        watch_count++;
    }
    link->watched = lane;
    link->idle_polls = 0;
}

static void answer_door(struct shmwin_office *office)
{
    uint64_t rung = atomic_exchange(&office->doorbell, 0);
    size_t callers = shmwin_min(office->caller_count, SHMWIN_MOST_CALLERS);
    for (; rung; rung &= rung - 1)
        for (size_t i = (size_t)__builtin_ctzl(rung); i < callers; i += 64)
            answer(&office->callers[i]);
}

// A message that is posted just as its lane is dropped waits for the origin's next call, which the
// origin makes whenever it waits or has progress.
static int serve_watched(void)
{
    int served = 0;
    size_t polls = atomic_load_explicit(&watch_count, memory_order_relaxed);
    for (struct shmwin_link **at = &watch_list, *link; (link = *at);) {
        int messages = serve_lane(link->watched);
        served += messages;
        link->idle_polls = messages ? 0 : link->idle_polls + polls;
        if (link->idle_polls < MOST_IDLE_POLLS) {
            at = &link->next_watched;
            continue;
        }
        change_attention(link->watched, SHMWIN_WATCHED, SHMWIN_UNWATCHED);
        link->watched = NULL;
        *at = link->next_watched;
        watch_count--;
    }
    return served;
}

int shmwin_inbox_serve(void)
{
    struct shmwin_office *office = shmwin_own_office;
    if (!office)
        return 0;
    bool rung = atomic_load_explicit(&office->doorbell, memory_order_relaxed);
    if (!(rung || atomic_load_explicit(&watch_count, memory_order_relaxed)) ||
        !shmwin_mutex_try(&mutex))
        return 0;
    if (rung)
        answer_door(office);
    int served = serve_watched();
    shmwin_mutex_unlock(&mutex);
    return served;
}

void shmwin_inbox_hold(void)
{
    shmwin_mutex_lock(&mutex);
}

void shmwin_inbox_let_go(void)
{
    shmwin_mutex_unlock(&mutex);
}

void shmwin_inbox_forget(const struct shmwin_link *link)
{
    shmwin_mutex_lock(&mutex);
    for (struct shmwin_link **at = &watch_list; *at; at = &(*at)->next_watched) {
        if (*at == link) {
            *at = link->next_watched;
            watch_count--;
            break;
        }
    }
    shmwin_mutex_unlock(&mutex);
}

void shmwin_inbox_reset(void)
{
    watch_list = NULL;
    watch_count = 0;
}
