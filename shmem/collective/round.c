#include "shmem/collective/round.h"

// How far a writer may go, as far as this reader is concerned.
static struct shmwin_mark room_left_by(struct shmwin_mailbox *reader)
{
    // Both loads pair with the releases in shmwin_round_finish.
    return (struct shmwin_mark){
        atomic_load_explicit(&reader->rounds_read, memory_order_acquire) + SHMWIN_SLOTS,
        atomic_load_explicit(&reader->bytes_read, memory_order_acquire) + SHMWIN_BUFFER_BYTES};
}

static struct shmwin_mark await_reader(struct shmwin_team *team, struct shmwin_round round,
                                       int reader)
{
    struct shmwin_mailbox *mailbox = &team->mailboxes[reader];
    // Every poll takes the cache line from the reader, so this wait polls less often.
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_READER, reader, team},
                                   .competing = true};
    struct shmwin_mark room;
    while (!shmwin_round_fits(round, room = room_left_by(mailbox)) && !team->is_abandoned) {
        shmwin_wait(&waiter, &mailbox->bell);
        team->is_abandoned = waiter.is_abandoned;
    }
    return room;
}

void *shmwin_round_await_room(struct shmwin_team *team, struct shmwin_round round)
{
    // An abandoned collective runs to its end, but must not overwrite what a peer still reads.
    static char discarded[SHMWIN_PIECE_BYTES];
    struct shmwin_mark least = {UINT64_MAX, UINT64_MAX};
    for (int i = 0; i < team->reader_count; i++) {
        struct shmwin_mark room = await_reader(team, round, team->readers[i]);
        least = (struct shmwin_mark){shmwin_min(least.rounds, room.rounds),
                                     shmwin_min(least.bytes, room.bytes)};
    }
    team->room = least;
    return team->is_abandoned ? discarded : (char *)team->own + round.offset;
}

void shmwin_round_await_message(struct shmwin_team *team, uint64_t number, int from)
{
    struct shmwin_mailbox *mailbox = &team->mailboxes[from];
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_MESSAGE, from, team}};
    while (!shmwin_round_is_posted(mailbox, number) && !team->is_abandoned) {
        shmwin_wait(&waiter, &mailbox->bell);
        team->is_abandoned = waiter.is_abandoned;
    }
}

// The two ranks no longer count the same rounds. An abandoned team reads slots that nobody posted.
void shmwin_round_note_dissent(struct shmwin_team *team, int from, uint64_t bytes)
{
    if (!team->is_abandoned)
        team->dissent = (struct shmwin_dissent){from, bytes};
    team->is_abandoned = true;
}
