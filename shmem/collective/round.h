// How the ranks of a team pass messages. Reductions and allgathers are made of this.
//
// Every rank begins the same rounds, whether it has a part in them or not. In a round a rank may
// post one message and read its neighbours'.
//
// Each message carries a digest of its call. A rank that reads another digest than its own, or
// whose neighbour has declined the call, abandons the team, and so does every rank that then waits
// for it. A call in which all ranks get a result has thus either the same digest everywhere or no
// result anywhere, and all can still leave it to the host.
#pragma once

#include "shmem/collective/team.h"

// The slow halves of the functions below.
void *shmwin_round_await_room(struct shmwin_team *team, struct shmwin_round round);
const void *shmwin_round_await_message(struct shmwin_team *team, struct shmwin_round round,
                                       int from);

// Mixes one more number into a digest. The factor is odd, and has no pattern in its bits.
SHMWIN_INLINE uint64_t shmwin_digest(uint64_t so_far, uint64_t number)
{
    return so_far * UINT64_C(0x9e3779b97f4a7c15) + number;
}

// A rank that has declined one call more than the others is in another call than they are.
SHMWIN_INLINE void shmwin_call_begin(struct shmwin_team *team, uint64_t digest)
{
    team->call = shmwin_digest(digest, team->declined);
}

SHMWIN_INLINE struct shmwin_round shmwin_round_begin(struct shmwin_team *team, size_t bytes)
{
    struct shmwin_round round = shmwin_round_after(team->begun, bytes);
    team->begun = round.end;
    return round;
}

// Returns where to write this rank's message, once nobody reads what was there.
SHMWIN_INLINE void *shmwin_round_draft(struct shmwin_team *team, struct shmwin_round round)
{
    return SHMWIN_LIKELY(shmwin_round_fits(round, team->room))
               ? (char *)team->own + round.offset
               : shmwin_round_await_room(team, round);
}

SHMWIN_INLINE void shmwin_round_post(struct shmwin_team *team, struct shmwin_round round)
{
    if (SHMWIN_LIKELY(!team->is_abandoned))
        shmwin_mailbox_post(team->own, round, round.end.rounds, team->call);
}

// Returns the message of the neighbour `from`. If the team is abandoned afterwards, the bytes are
// meaningless, and must not reach the caller's buffers.
SHMWIN_INLINE const void *shmwin_round_read(struct shmwin_team *team, struct shmwin_round round,
                                            int from)
{
    struct shmwin_mailbox *mailbox = &team->mailboxes[from];
    const struct shmwin_round_slot *slot = shmwin_slot_of(mailbox, round.end.rounds);
    return shmwin_slot_holds(slot, round.end.rounds) && slot->call == team->call
               ? shmwin_mailbox_message(mailbox, round)
               : shmwin_round_await_message(team, round, from);
}

// Says that this rank reads nothing more of this round or earlier ones.
SHMWIN_INLINE void shmwin_round_finish(struct shmwin_team *team, struct shmwin_round round)
{
    shmwin_bookmark_set(&team->progress[team->rank].bookmark, round.end);
    shmwin_bell_ring_relaxed(&team->own->bell);
}
