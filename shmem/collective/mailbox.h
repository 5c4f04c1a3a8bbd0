// A mailbox: messages that one rank writes and others read.
//
// Each message is a round. Writer and readers begin the same rounds with the same sizes, so all
// know where a message lies, and no message needs to say.
//
// Slots and the buffer are reused in a cycle. Each reader shows up to which round it has finished
// reading, and the writer looks at that only when it has used up the room that it knew of. Until
// then it runs ahead of its readers.
#pragma once

#include "shmem/sync/wait.h"

enum {
    SHMWIN_SLOT_BYTES = SHMWIN_LINE - 2 * sizeof(uint64_t),
    SHMWIN_SLOTS = 1024,
    SHMWIN_PIECE_BYTES = 32 << 10, // the longest message; long collectives take several
    // A line is quicker to write once its reader's core has dropped it, which takes a long cycle.
    SHMWIN_BUFFER_BYTES = 32 * SHMWIN_PIECE_BYTES,
    SHMWIN_MOST_PREFETCHED = SHMWIN_PIECE_BYTES / 2,
};

// Announces the message of one round, and holds it if it is short.
struct shmwin_round_slot {
    alignas(SHMWIN_LINE) char data[SHMWIN_SLOT_BYTES];
    uint64_t call; // what the writer says of the whole collective
    _Atomic uint64_t number;
};

// Zeroed, it is empty, and a page of it takes memory only once it is used. CPUs fetch cache lines
// in pairs, so the slots do not share a pair with the bell.
struct shmwin_mailbox {
    alignas(2 * SHMWIN_LINE) struct shmwin_bell bell; // for those who wait for its owner
    _Atomic uint64_t declined; // grows when its owner leaves a collective to the host
    alignas(2 * SHMWIN_LINE) struct shmwin_round_slot slots[SHMWIN_SLOTS];
    char buffer[SHMWIN_BUFFER_BYTES];
};

// A point in a sequence of rounds. Both numbers only grow.
struct shmwin_mark {
    uint64_t rounds;
    uint64_t bytes; // the buffer space that those rounds have used in all
};

// The mark up to which a reader has read all that it needs.
struct shmwin_bookmark {
    _Atomic uint64_t rounds, bytes;
};

struct shmwin_round {
    struct shmwin_mark end; // `end.rounds` counts from 1
    size_t offset, bytes;   // of its message in a mailbox
};

// The round that follows `mark`. Its messages have at most `bytes`, which is at most a piece.
SHMWIN_INLINE struct shmwin_round shmwin_round_after(struct shmwin_mark mark, size_t bytes)
{
    size_t slot = ++mark.rounds % SHMWIN_SLOTS;
    if (bytes <= SHMWIN_SLOT_BYTES)
        return (struct shmwin_round){
            mark, offsetof(struct shmwin_mailbox, slots) + slot * sizeof(struct shmwin_round_slot),
            bytes};
    // A message that does not fit before the end of the buffer starts at its beginning.
    if (mark.bytes % SHMWIN_BUFFER_BYTES + bytes > SHMWIN_BUFFER_BYTES)
        mark.bytes = shmwin_round_up(mark.bytes, SHMWIN_BUFFER_BYTES);
    size_t start = mark.bytes % SHMWIN_BUFFER_BYTES;
    mark.bytes += shmwin_round_up(bytes, SHMWIN_LINE);
    return (struct shmwin_round){mark, offsetof(struct shmwin_mailbox, buffer) + start, bytes};
}

SHMWIN_INLINE bool shmwin_round_fits(struct shmwin_round round, struct shmwin_mark room)
{
    return round.end.rounds <= room.rounds && round.end.bytes <= room.bytes;
}

SHMWIN_INLINE struct shmwin_mark shmwin_mark_least(struct shmwin_mark a, struct shmwin_mark b)
{
    return (struct shmwin_mark){shmwin_min(a.rounds, b.rounds), shmwin_min(a.bytes, b.bytes)};
}

// Both stores release the reader's loads to the acquires in shmwin_bookmark_room.
SHMWIN_INLINE void shmwin_bookmark_set(struct shmwin_bookmark *bookmark, struct shmwin_mark mark)
{
    atomic_store_explicit(&bookmark->bytes, mark.bytes, memory_order_release);
    atomic_store_explicit(&bookmark->rounds, mark.rounds, memory_order_release);
}

// How far the writer may go, as far as this reader is concerned.
SHMWIN_INLINE struct shmwin_mark shmwin_bookmark_room(struct shmwin_bookmark *bookmark)
{
    return (struct shmwin_mark){
        atomic_load_explicit(&bookmark->rounds, memory_order_acquire) + SHMWIN_SLOTS,
        atomic_load_explicit(&bookmark->bytes, memory_order_acquire) + SHMWIN_BUFFER_BYTES};
}

SHMWIN_INLINE struct shmwin_round_slot *shmwin_slot_of(struct shmwin_mailbox *mailbox,
                                                       uint64_t round)
{
    return &mailbox->slots[round % SHMWIN_SLOTS];
}

// The bell is rung without a fence, which would cost as much as the message. In the rare case that
// this misses a rank that is just falling asleep, that rank's timeout wakes it.
SHMWIN_INLINE void shmwin_mailbox_post(struct shmwin_mailbox *own, struct shmwin_round round,
                                       uint64_t number, uint64_t call)
{
    struct shmwin_round_slot *slot = shmwin_slot_of(own, round.end.rounds);
    slot->call = call;
    // This releases the message to the acquire in shmwin_slot_holds.
    atomic_store_explicit(&slot->number, number, memory_order_release);
    shmwin_bell_ring_relaxed(&own->bell);
}

SHMWIN_INLINE bool shmwin_slot_holds(const struct shmwin_round_slot *slot, uint64_t number)
{
    return atomic_load_explicit(&slot->number, memory_order_acquire) == number;
}

// For a message that has been posted.
SHMWIN_INLINE const void *shmwin_mailbox_message(const struct shmwin_mailbox *mailbox,
                                                 struct shmwin_round round)
{
    const char *message = (const char *)mailbox + round.offset;
    // Such a message is too short for the CPU's own prefetcher to get going.
    if (round.bytes > SHMWIN_LINE && round.bytes <= SHMWIN_MOST_PREFETCHED)
        for (size_t at = 0; at < round.bytes; at += SHMWIN_LINE)
            __builtin_prefetch(message + at, 0, 2);
    return message;
}

// This releases all that the owner has posted and read to the acquire in shmwin_mailbox_declined.
SHMWIN_INLINE void shmwin_mailbox_decline(struct shmwin_mailbox *own, uint64_t declined)
{
    atomic_store_explicit(&own->declined, declined, memory_order_release);
    shmwin_bell_ring_relaxed(&own->bell);
}

// Ask this before looking at a slot or bookmark. What is missing then, the owner has not done
// before it declined.
SHMWIN_INLINE uint64_t shmwin_mailbox_declined(const struct shmwin_mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->declined, memory_order_acquire);
}
