#include "shmem/remote/outbox.h"

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"
#include "shmem/remote/inbox.h"
#include "shmem/remote/stand_in.h"
#include "shmem/remote/vm.h"
#include "shmem/sync/mutex.h"
#include "shmem/sync/wait.h"

#include <stdlib.h>

enum {
    PATIENCE_NS = 3000, // with a lane that stands still: about what standing in costs
    STEPS_PER_CLOCK = 8,
    MOST_BOOKS = SHMWIN_LANES + SHMWIN_MOST_CALLERS,
    RETRY_NS = 1000 * 1000, // after a page has refused a message
};

// What only the origin knows of a message.
struct note {
    const struct shmwin_remote *remote;
    struct shmwin_delivery delivery;
    uint32_t ring_end;
};

// The private state of one lane. Message numbers and ring positions only grow, and wrap.
struct shmwin_book {
    struct shmwin_link *link;
    struct shmwin_lane *lane;
    uint32_t posted, reaped; // messages
    uint32_t ring_head, ring_tail;
    uint32_t next_at_nudge;
    uint32_t index; // among the books
    uint64_t refused_until;
    bool away;
    struct note notes[SHMWIN_LANE_SLOTS];
};

// Never held while waiting, so whatever was read before a wait is read again after it.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_book own_books[SHMWIN_LANES];
static struct shmwin_book *books[MOST_BOOKS]; // those, and then the books of pair lanes
static uint32_t book_count = SHMWIN_LANES;
static uint32_t pending[MOST_BOOKS / 32]; // a bit for each book with messages that are not reaped
static uint32_t last_bound;

#define FOR_EACH_PENDING(book) \
    for (uint32_t word = 0; word < (book_count + 31) / 32; word++) \
        for (uint32_t left = pending[word]; left; left &= left - 1) \
            if (((book) = books[word * 32 + (uint32_t)__builtin_ctz(left)]))

static struct note *note_of(struct shmwin_book *book, uint32_t number)
{
    return &book->notes[number % SHMWIN_LANE_SLOTS];
}

static bool has_result(const struct note *note)
{
    return note->delivery.run || note->delivery.cursor;
}

static void deliver(struct shmwin_book *book, uint32_t number, struct shmwin_delivery delivery)
{
    struct shmwin_slot *slot = shmwin_lane_slot(book->lane, number);
    char *result = shmwin_lane_payload(book->lane, slot, &slot->message).result;
    if (delivery.run) {
        shmwin_copy(delivery.run, result, slot->message.bytes);
        return;
    }
    struct shmwin_cursor packed;
    shmwin_cursor_run(&packed, (uintptr_t)result, slot->message.bytes);
    shmwin_transfer(delivery.cursor, &packed, slot->message.bytes);
}

// Frees message `number` and all before it, if it is done. One look suffices: they finish in order.
static bool try_reap(struct shmwin_book *book, uint32_t number)
{
    if ((int32_t)(number - book->reaped) < 0)
        return true;
    if (shmwin_lane_is_posted(book->lane, number))
        return false;
    for (; book->reaped != number + 1; book->reaped++)
        if (has_result(note_of(book, book->reaped)))
            deliver(book, book->reaped, note_of(book, book->reaped)->delivery);
    book->ring_tail = note_of(book, number)->ring_end;
    if (book->reaped == book->posted) {
        pending[book->index / 32] &= ~(UINT32_C(1) << book->index % 32);
        book->ring_head = book->ring_tail = 0; // light traffic touches few pages
    }
    return true;
}

static void call(struct shmwin_book *book)
{
    // The doorbell releases this store.
    atomic_store_explicit(&book->lane->attention,
                          shmwin_attention(book->link->ticket.id, SHMWIN_CALLED),
                          memory_order_relaxed);
    shmwin_office_call(book->link, (uint32_t)shmwin_min(book->index, SHMWIN_PAIR_LANE));
}

static unsigned attention_of(const struct shmwin_book *book)
{
    return atomic_load_explicit(&book->lane->attention, memory_order_relaxed) &
           SHMWIN_ATTENTION_MASK;
}

static void keep_attention(struct shmwin_book *book)
{
    unsigned attention = attention_of(book);
    if (attention != SHMWIN_CALLED)
        book->away = false;
    if (attention == SHMWIN_UNWATCHED)
        call(book);
}

static bool can_stand_in(struct shmwin_book *book)
{
    if (book->refused_until && shmwin_now_ns() >= book->refused_until)
        book->refused_until = 0;
    return !book->refused_until && shmwin_vm_is_allowed(book->link);
}

// Leaves a call open, whose answer tells us that the target is back.
static bool stand_in(struct shmwin_book *book)
{
    if (!can_stand_in(book) || !shmwin_lane_try_consume(book->lane))
        return false;
    uint32_t next = shmwin_lane_next(book->lane);
    while (next != book->posted &&
           shmwin_stand_in(book->lane, note_of(book, next)->remote, book->posted))
        next = shmwin_lane_next(book->lane);
    if (next != book->posted)
        book->refused_until = shmwin_now_ns() + RETRY_NS;
    shmwin_lane_end_consume(book->lane);
    if (attention_of(book) != SHMWIN_CALLED)
        call(book);
    book->away = true;
    return true;
}

struct watch {
    unsigned steps;
    uint32_t next;
    uint64_t since;
};

// The consumer's line is read seldom, because each read slows a target that is at work.
static bool stands_still(const struct shmwin_book *book, struct watch *watch)
{
    if (++watch->steps % STEPS_PER_CLOCK)
        return false;
    uint64_t now = shmwin_now_ns();
    if (!watch->since)
        watch->since = now;
    if (now - watch->since < PATIENCE_NS)
        return false;
    uint32_t before = watch->next;
    watch->next = shmwin_lane_next(book->lane);
    watch->since = now;
    return watch->next == before;
}

static void await(struct shmwin_book *book, uint32_t number)
{
    struct shmwin_waiter waiter = {0};
    struct watch watch = {.next = book->reaped};
    while (!try_reap(book, number)) {
        keep_attention(book);
        if ((book->away || stands_still(book, &watch)) && stand_in(book))
            continue;
        shmwin_mutex_unlock(&mutex);
        if (!shmwin_inbox_serve()) // the target may be waiting for us just so
            shmwin_wait(&waiter, NULL);
        shmwin_mutex_lock(&mutex);
    }
}

static void bind(struct shmwin_book *book, struct shmwin_lane *lane, struct shmwin_link *link)
{
    if (book->link)
        book->link->book = NULL;
    book->link = link;
    book->lane = lane;
    book->away = false;
    book->refused_until = 0;
    link->book = books[book->index] = book;
    // The first post releases this store.
    atomic_store_explicit(&lane->attention, shmwin_attention(link->ticket.id, SHMWIN_UNWATCHED),
                          memory_order_relaxed);
}

// The link then keeps it.
static bool bind_pair_lane(struct shmwin_link *link)
{
    uint32_t index = SHMWIN_LANES;
    while (index < book_count && books[index])
        index++;
    struct shmwin_book *book =
        link->pair_out && index < MOST_BOOKS ? calloc(1, sizeof *book) : NULL;
    if (!book)
        return false;
    book->index = index;
    book_count += index == book_count;
    bind(book, link->pair_out, link);
    return true;
}

// Takes the lanes in turn, skipping busy ones. If all are busy, it may only wait for one.
static void seek_lane(struct shmwin_link *link)
{
    for (int tries = 0; tries < SHMWIN_LANES; tries++) {
        uint32_t index = ++last_bound % SHMWIN_LANES;
        struct shmwin_book *book = &own_books[index];
        if (try_reap(book, book->posted - 1)) {
            book->index = index;
            bind(book, &shmwin_own_office->lanes[index], link);
            return;
        }
    }
    struct shmwin_book *oldest = &own_books[(last_bound + 1) % SHMWIN_LANES];
    stand_in(oldest);
    if (!try_reap(oldest, oldest->posted - 1) && (can_stand_in(oldest) || !bind_pair_lane(link)))
        await(oldest, oldest->posted - 1);
}

// A payload does not wrap: it starts over at the ring's beginning.
static uint32_t ring_start(const struct shmwin_book *book, uint32_t bytes)
{
    uint32_t to_end = SHMWIN_LANE_RING - book->ring_head % SHMWIN_LANE_RING;
    return book->ring_head + (bytes <= to_end ? 0 : to_end);
}

static struct shmwin_book *book_with_room(struct shmwin_link *link, uint32_t ring_bytes)
{
    for (;;) {
        struct shmwin_book *book = link->book;
        if (!book)
            seek_lane(link);
        else if (book->posted - book->reaped == SHMWIN_LANE_SLOTS)
            await(book, book->reaped + SHMWIN_LANE_SLOTS / 2);
        else if (ring_start(book, ring_bytes) + ring_bytes - book->ring_tail > SHMWIN_LANE_RING)
            await(book, book->reaped);
        else
            return book;
    }
}

SHMWIN_INLINE struct shmwin_draft draft_message(const struct shmwin_remote *remote,
                                                struct shmwin_message message,
                                                struct shmwin_delivery delivery)
{
    uint32_t ring_bytes = (uint32_t)shmwin_message_ring_bytes(&message);
    shmwin_mutex_lock(&mutex);
    struct shmwin_book *book = book_with_room(remote->link, ring_bytes);
    uint32_t start = ring_start(book, ring_bytes);
    book->ring_head = start + ring_bytes;
    *note_of(book, book->posted) = (struct note){remote, delivery, book->ring_head};

    struct shmwin_slot *slot = shmwin_lane_slot(book->lane, book->posted);
    message.ring_line = (uint16_t)(start % SHMWIN_LANE_RING / SHMWIN_LINE);
    slot->message = message;
    return (struct shmwin_draft){book, shmwin_lane_payload(book->lane, slot, &message)};
}

struct shmwin_draft shmwin_outbox_draft(const struct shmwin_remote *remote,
                                        struct shmwin_message message,
                                        struct shmwin_delivery delivery)
{
    return draft_message(remote, message, delivery);
}

void shmwin_outbox_post(struct shmwin_draft draft)
{
    shmwin_lane_post(draft.book->lane, draft.book->posted++);
    pending[draft.book->index / 32] |= UINT32_C(1) << draft.book->index % 32;
    keep_attention(draft.book);
    shmwin_mutex_unlock(&mutex);
}

// With the draft inline, the message goes from registers straight to its slot.
void shmwin_outbox_put(const struct shmwin_remote *remote, uintptr_t target, const void *origin,
                       size_t bytes)
{
    struct shmwin_message message = {.action = SHMWIN_PUT,
                                     .op = SHMWIN_REPLACE,
                                     .type = SHMWIN_U8,
                                     .bytes = (uint32_t)bytes,
                                     .address = target};
    struct shmwin_draft draft = draft_message(remote, message, (struct shmwin_delivery){0});
    shmwin_copy(draft.payload.operand, origin, bytes);
    shmwin_outbox_post(draft);
}

bool shmwin_outbox_finds_away(const struct shmwin_remote *remote)
{
    shmwin_mutex_lock(&mutex);
    const struct shmwin_book *book = remote->link->book;
    bool away = book && book->away && attention_of(book) == SHMWIN_CALLED;
    shmwin_mutex_unlock(&mutex);
    return away;
}

bool shmwin_outbox_can_stand_in(const struct shmwin_remote *remote)
{
    shmwin_mutex_lock(&mutex);
    bool allowed = shmwin_vm_is_allowed(remote->link);
    shmwin_mutex_unlock(&mutex);
    return allowed;
}

size_t shmwin_outbox_bypass(const struct shmwin_remote *remote, const struct shmwin_remote_job *job)
{
    bool puts = job->action == SHMWIN_PUT;
    if (!shmwin_outbox_can_stand_in(remote))
        return 0;
    shmwin_outbox_flush(remote->guard, remote, false);
    shmwin_mutex_lock(&mutex);
    size_t done = shmwin_vm_copy(remote->link, puts, puts ? job->operand : job->result, job->target,
                                 job->bytes);
    shmwin_mutex_unlock(&mutex);
    return done;
}

static void flush_book(struct shmwin_book *book, const struct shmwin_guard *guard,
                       bool results_only)
{
    for (uint32_t number = book->posted; number-- != book->reaped;) {
        const struct note *note = note_of(book, number);
        if (note->remote->guard == guard && (!results_only || has_result(note))) {
            await(book, number);
            return;
        }
    }
}

void shmwin_outbox_flush(const struct shmwin_guard *guard, const struct shmwin_remote *remote,
                         bool results_only)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_book *book;
    if (!remote) {
        FOR_EACH_PENDING (book)
            flush_book(book, guard, results_only);
    } else if (remote->link->book) {
        flush_book(remote->link->book, guard, results_only);
    }
    shmwin_mutex_unlock(&mutex);
}

static void nudge(struct shmwin_book *book)
{
    if (try_reap(book, book->posted - 1))
        return;
    keep_attention(book);
    uint32_t next = shmwin_lane_next(book->lane);
    if (next == book->next_at_nudge)
        stand_in(book);
    book->next_at_nudge = next;
}

void shmwin_outbox_nudge(void)
{
    if (!shmwin_mutex_try(&mutex))
        return;
    struct shmwin_book *book;
    FOR_EACH_PENDING (book)
        nudge(book);
    shmwin_mutex_unlock(&mutex);
}

void shmwin_outbox_forget(const struct shmwin_link *link)
{
    shmwin_mutex_lock(&mutex);
    struct shmwin_book *book = link->book;
    if (book && book->index >= SHMWIN_LANES) {
        books[book->index] = NULL;
        free(book);
    } else if (book) {
        book->link = NULL;
    }
    shmwin_mutex_unlock(&mutex);
}

void shmwin_outbox_reset(void)
{
    for (uint32_t index = 0; index < book_count; index++) {
        if (index >= SHMWIN_LANES)
            free(books[index]);
        else if (books[index])
            own_books[index] = (struct shmwin_book){0};
        books[index] = NULL;
    }
    book_count = SHMWIN_LANES;
    memset(pending, 0, sizeof pending);
}
