// How the ranks of a team pass messages. All collectives are made of this.
//
// A collective is a sequence of rounds. Every rank begins the same rounds with the same sizes,
// whether it has a part in them or not. So all know where a round's message lies in any mailbox,
// and no message needs to say. In a round a rank may post one message and read its neighbours'.
//
// Slots and buffers are reused in a cycle. Each rank shows up to which round it has finished
// reading, and a writer looks at that only when it has used up the room that it knew of. Until
// then it runs ahead of its readers.
#pragma once

#include "shmem/collective/team.h"

enum { SHMWIN_MOST_PREFETCHED = SHMWIN_PIECE_BYTES / 2 };

struct shmwin_round {
    struct shmwin_mark end; // `end.rounds` is its number, from 1 on
    size_t offset, bytes;   // of its message in every mailbox
};

// The slow halves of the functions below.
void *shmwin_round_await_room(struct shmwin_team *team, struct shmwin_round round);
void shmwin_round_await_message(struct shmwin_team *team, uint64_t number, int from);
void shmwin_round_note_dissent(struct shmwin_team *team, int from, uint64_t bytes);

SHMWIN_INLINE struct shmwin_round_slot *shmwin_slot_of(struct shmwin_mailbox *mailbox,
                                                       uint64_t number)
{
    return &mailbox->slots[number % SHMWIN_SLOTS];
}

// The round's messages have at most `bytes`, which is at most SHMWIN_PIECE_BYTES.
SHMWIN_INLINE struct shmwin_round shmwin_round_begin(struct shmwin_team *team, size_t bytes)
{
    struct shmwin_mark *mark = &team->begun;
    size_t slot = ++mark->rounds % SHMWIN_SLOTS;
    if (bytes <= SHMWIN_SLOT_BYTES)
        return (struct shmwin_round){
            *mark, offsetof(struct shmwin_mailbox, slots) + slot * sizeof(struct shmwin_round_slot),
            bytes};
    // A message that does not fit before the end of the buffer starts at its beginning.
    if (mark->bytes % SHMWIN_BUFFER_BYTES + bytes > SHMWIN_BUFFER_BYTES)
        mark->bytes = shmwin_round_up(mark->bytes, SHMWIN_BUFFER_BYTES);
    size_t start = mark->bytes % SHMWIN_BUFFER_BYTES;
    mark->bytes += shmwin_round_up(bytes, SHMWIN_LINE);
    return (struct shmwin_round){*mark, offsetof(struct shmwin_mailbox, buffer) + start, bytes};
}

SHMWIN_INLINE bool shmwin_round_fits(struct shmwin_round round, struct shmwin_mark room)
{
    return round.end.rounds <= room.rounds && round.end.bytes <= room.bytes;
}

// Returns where to write this rank's message, once nobody reads what was there.
SHMWIN_INLINE void *shmwin_round_draft(struct shmwin_team *team, struct shmwin_round round)
{
    return SHMWIN_LIKELY(shmwin_round_fits(round, team->room))
               ? (char *)team->own + round.offset
               : shmwin_round_await_room(team, round);
}

// The bell is rung without a fence, which would cost as much as the message. In the rare case that
// this misses a rank that is just falling asleep, that rank's timeout wakes it.
SHMWIN_INLINE void shmwin_round_post(struct shmwin_team *team, struct shmwin_round round)
{
    if (SHMWIN_UNLIKELY(team->is_abandoned))
        return;
    struct shmwin_round_slot *slot = shmwin_slot_of(team->own, round.end.rounds);
    slot->call_bytes = team->call_bytes;
    // This releases the message to the acquire in shmwin_round_is_posted.
    atomic_store_explicit(&slot->round, round.end.rounds, memory_order_release);
    shmwin_bell_ring_relaxed(&team->own->bell);
}

SHMWIN_INLINE bool shmwin_round_is_posted(struct shmwin_mailbox *mailbox, uint64_t number)
{
    return atomic_load_explicit(&shmwin_slot_of(mailbox, number)->round, memory_order_acquire) ==
           number;
}

// Returns the slot of the neighbour `from`, once that has posted in the round with this number.
SHMWIN_INLINE const struct shmwin_round_slot *shmwin_round_await(struct shmwin_team *team,
                                                                 uint64_t number, int from)
{
    if (!shmwin_round_is_posted(&team->mailboxes[from], number))
        shmwin_round_await_message(team, number, from);
    return shmwin_slot_of(&team->mailboxes[from], number);
}

// The same, but returns the message.
SHMWIN_INLINE const void *shmwin_round_read(struct shmwin_team *team, struct shmwin_round round,
                                            int from)
{
    const char *message = (const char *)&team->mailboxes[from] + round.offset;
    uint64_t call_bytes = shmwin_round_await(team, round.end.rounds, from)->call_bytes;
    if (SHMWIN_UNLIKELY(call_bytes != team->call_bytes))
        shmwin_round_note_dissent(team, from, call_bytes);
    // Such a message is too short for the CPU's own prefetcher to get going.
    if (round.bytes > SHMWIN_LINE && round.bytes <= SHMWIN_MOST_PREFETCHED)
        for (size_t at = 0; at < round.bytes; at += SHMWIN_LINE)
            __builtin_prefetch(message + at, 0, 2);
    return message;
}

// Says that this rank reads nothing more of this round or earlier ones. Both stores release those
// reads to the acquires in shmwin_round_await_room.
SHMWIN_INLINE void shmwin_round_finish(struct shmwin_team *team, struct shmwin_round round)
{
    atomic_store_explicit(&team->own->bytes_read, round.end.bytes, memory_order_release);
    atomic_store_explicit(&team->own->rounds_read, round.end.rounds, memory_order_release);
    shmwin_bell_ring_relaxed(&team->own->bell);
}
