#include "shmem/collective/round.h"

// What a rank shows in its mailbox once it has abandoned the team.
#define ALL_CALLS UINT64_MAX

// An abandoned round runs to its end on these, so that it touches nothing that a peer still uses.
static char discarded[SHMWIN_PIECE_BYTES];

static void abandon(struct shmwin_team *team, int dissenter)
{
    team->is_abandoned = true;
    team->dissenter = dissenter;
    shmwin_mailbox_decline(team->own, ALL_CALLS);
}

// One step of a wait for the waiter's subject. `declined` is what that rank showed before the
// caller last looked.
static void wait_unless_declined(struct shmwin_team *team, struct shmwin_waiter *waiter,
                                 uint64_t declined)
{
    int rank = waiter->cause.subject;
    if (declined == ALL_CALLS || waiter->is_abandoned)
        abandon(team, SHMWIN_NO_RANK);
    else if (declined > team->declined)
        abandon(team, rank);
    else
        shmwin_wait(waiter, &team->mailboxes[rank].bell);
}

static struct shmwin_mark await_reader(struct shmwin_team *team, struct shmwin_round round,
                                       int reader)
{
    // Every poll takes the cache line from the reader, so this wait polls less often.
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_READER, reader, team},
                                   .competing = true};
    while (!team->is_abandoned) {
        uint64_t declined = shmwin_mailbox_declined(&team->mailboxes[reader]);
        struct shmwin_mark room = shmwin_bookmark_room(&team->progress[reader].bookmark);
        if (shmwin_round_fits(round, room))
            return room;
        wait_unless_declined(team, &waiter, declined);
    }
    return (struct shmwin_mark){0};
}

void *shmwin_round_await_room(struct shmwin_team *team, struct shmwin_round round)
{
    struct shmwin_mark least = {UINT64_MAX, UINT64_MAX};
    for (int i = 0; i < team->reader_count; i++)
        least = shmwin_mark_least(least, await_reader(team, round, team->readers[i]));
    team->room = least;
    return team->is_abandoned ? discarded : (char *)team->own + round.offset;
}

const void *shmwin_round_await_message(struct shmwin_team *team, struct shmwin_round round,
                                       int from)
{
    struct shmwin_mailbox *mailbox = &team->mailboxes[from];
    const struct shmwin_round_slot *slot = shmwin_slot_of(mailbox, round.end.rounds);
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_MESSAGE, from, team}};
    while (!team->is_abandoned) {
        uint64_t declined = shmwin_mailbox_declined(mailbox);
        if (!shmwin_slot_holds(slot, round.end.rounds))
            wait_unless_declined(team, &waiter, declined);
        else if (slot->call == team->call)
            return shmwin_mailbox_message(mailbox, round);
        else
            abandon(team, from);
    }
    return discarded;
}
