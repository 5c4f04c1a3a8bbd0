#include "shmem/collective/broadcast.h"

#include "shmem/collective/piece.h"

#include <errno.h>
#include <stdlib.h>

// No two readers write the same pair of cache lines.
static size_t count_row_bytes(int ranks)
{
    return shmwin_round_up((size_t)ranks * sizeof(struct shmwin_bookmark),
                           alignof(struct shmwin_mailbox));
}

size_t shmwin_broadcasts_bytes(int ranks)
{
    return (size_t)ranks * (count_row_bytes(ranks) + sizeof(struct shmwin_mailbox));
}

int shmwin_broadcasts_init(struct shmwin_broadcasts *broadcasts, void *shared, int ranks, int rank,
                           uint64_t patience_ns)
{
    *broadcasts = (struct shmwin_broadcasts){
        .rank = rank,
        .ranks = ranks,
        .mailboxes = (void *)((char *)shared + (size_t)ranks * count_row_bytes(ranks)),
        .bookmarks = shared,
        .row_length = count_row_bytes(ranks) / sizeof(struct shmwin_bookmark),
        .streams = calloc((size_t)ranks, sizeof(struct shmwin_stream)),
        .room = {SHMWIN_SLOTS, SHMWIN_BUFFER_BYTES},
        .patience = {.ns = patience_ns},
    };
    return broadcasts->streams ? 0 : -ENOMEM;
}

void shmwin_broadcasts_free(struct shmwin_broadcasts *broadcasts)
{
    free(broadcasts->streams);
}

SHMWIN_INLINE struct shmwin_bookmark *bookmark_of(const struct shmwin_broadcasts *broadcasts,
                                                  int reader, int root)
{
    return &broadcasts->bookmarks[(size_t)reader * broadcasts->row_length + (size_t)root];
}

SHMWIN_NOINLINE static bool await_room(struct shmwin_broadcasts *broadcasts,
                                       struct shmwin_round round, size_t total)
{
    // Every poll takes the cache line from the reader, so this wait polls less often.
    struct shmwin_patient_waiter patient = {
        .waiter = {.cause = {SHMWIN_AWAITS_READER, 0, broadcasts}, .competing = true},
        .patience = &broadcasts->patience,
        .bytes = total};
    struct shmwin_mark least = {UINT64_MAX, UINT64_MAX}, room;
    for (int reader = 0; reader < broadcasts->ranks; reader++) {
        if (reader == broadcasts->rank)
            continue;
        struct shmwin_bookmark *bookmark = bookmark_of(broadcasts, reader, broadcasts->rank);
        patient.waiter.cause.subject = reader;
        while (!shmwin_round_fits(round, room = shmwin_bookmark_room(bookmark)))
            if (!shmwin_wait_patiently(&patient, &broadcasts->mailboxes[reader].bell))
                return false;
        least = shmwin_mark_least(least, room);
    }
    broadcasts->room = least;
    return true;
}

static enum shmwin_delivery decline(struct shmwin_broadcasts *broadcasts)
{
    int rank = broadcasts->rank;
    shmwin_mailbox_decline(&broadcasts->mailboxes[rank], ++broadcasts->streams[rank].number);
    return SHMWIN_DECLINED;
}

// `cursor` is NULL for a buffer without gaps.
SHMWIN_INLINE enum shmwin_delivery send_pieces(struct shmwin_broadcasts *broadcasts,
                                               const struct shmwin_buffer *buffer,
                                               struct shmwin_cursor *cursor)
{
    struct shmwin_mailbox *own = &broadcasts->mailboxes[broadcasts->rank];
    struct shmwin_stream *stream = &broadcasts->streams[broadcasts->rank];
    size_t total = buffer->bytes;
    // Such a call is sure to need a wait, so its first pieces would be copied in vain.
    if (total > SHMWIN_BUFFER_BYTES && shmwin_patience_is_spent(&broadcasts->patience))
        return decline(broadcasts);
    for (size_t done = 0, bytes; done < total; done += bytes) {
        bytes = shmwin_min(total - done, SHMWIN_PIECE_BYTES);
        struct shmwin_round round = shmwin_round_after(stream->mark, bytes);
        if (SHMWIN_UNLIKELY(!shmwin_round_fits(round, broadcasts->room)) &&
            !await_room(broadcasts, round, total))
            return decline(broadcasts);
        char *message = (char *)own + round.offset;
        if (cursor)
            shmwin_piece_pack(message, cursor, bytes);
        else
            shmwin_stores_write(&broadcasts->stores, message,
                                (const void *)(buffer->address + done), bytes);
        stream->mark = round.end;
        shmwin_mailbox_post(own, round, ++stream->number, total);
    }
    return SHMWIN_DELIVERED;
}

// Returns false if the root has declined in place of this piece. That uses up a number but no slot.
SHMWIN_NOINLINE static bool await_piece(struct shmwin_broadcasts *broadcasts, int root,
                                        const struct shmwin_round_slot *slot, uint64_t number)
{
    struct shmwin_mailbox *mailbox = &broadcasts->mailboxes[root];
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_MESSAGE, root, broadcasts}};
    for (;;) {
        bool has_passed = shmwin_mailbox_declined(mailbox) >= number;
        if (shmwin_slot_holds(slot, number))
            return true;
        if (has_passed || waiter.is_abandoned)
            return false;
        shmwin_wait(&waiter, &mailbox->bell);
    }
}

// Receivers go by the root's length, so that all ranks begin the same rounds even if their buffers
// differ in size.
SHMWIN_INLINE enum shmwin_delivery receive_pieces(struct shmwin_broadcasts *broadcasts,
                                                  const struct shmwin_buffer *buffer,
                                                  struct shmwin_cursor *cursor, int root)
{
    struct shmwin_mailbox *mailbox = &broadcasts->mailboxes[root];
    struct shmwin_stream *stream = &broadcasts->streams[root];
    size_t done = 0, total;
    do {
        const struct shmwin_round_slot *slot = shmwin_slot_of(mailbox, stream->mark.rounds + 1);
        uint64_t number = ++stream->number;
        if (!shmwin_slot_holds(slot, number) && !await_piece(broadcasts, root, slot, number))
            return SHMWIN_DECLINED;
        total = slot->call;
        struct shmwin_round round =
            shmwin_round_after(stream->mark, shmwin_min(total - done, SHMWIN_PIECE_BYTES));
        const void *message = shmwin_mailbox_message(mailbox, round);
        size_t fitting = done < buffer->bytes ? shmwin_min(buffer->bytes - done, round.bytes) : 0;
        if (fitting && cursor)
            shmwin_piece_unpack(cursor, message, fitting);
        else if (fitting)
            shmwin_copy((void *)(buffer->address + done), message, fitting);
        done += round.bytes;
        stream->mark = round.end;
        shmwin_bookmark_set(bookmark_of(broadcasts, broadcasts->rank, root), round.end);
        shmwin_bell_ring_relaxed(&broadcasts->mailboxes[broadcasts->rank].bell);
    } while (done < total);
    return total <= buffer->bytes ? SHMWIN_DELIVERED : SHMWIN_TRUNCATED;
}

SHMWIN_INLINE enum shmwin_delivery broadcast(struct shmwin_broadcasts *broadcasts,
                                             const struct shmwin_buffer *buffer,
                                             struct shmwin_cursor *cursor, int root)
{
    return broadcasts->rank == root ? send_pieces(broadcasts, buffer, cursor)
                                    : receive_pieces(broadcasts, buffer, cursor, root);
}

SHMWIN_NOINLINE static enum shmwin_delivery
broadcast_with_gaps(struct shmwin_broadcasts *broadcasts, const struct shmwin_buffer *buffer,
                    int root)
{
    struct shmwin_cursor cursor;
    shmwin_buffer_cursor(buffer, 0, &cursor);
    return broadcast(broadcasts, buffer, &cursor, root);
}

enum shmwin_delivery shmwin_broadcast(struct shmwin_broadcasts *broadcasts,
                                      const struct shmwin_buffer *buffer, int root)
{
    if (buffer->bytes == 0) // a rank whose count is 0 may not come here at all
        return SHMWIN_DELIVERED;
    return buffer->plan ? broadcast_with_gaps(broadcasts, buffer, root)
                        : broadcast(broadcasts, buffer, NULL, root);
}
