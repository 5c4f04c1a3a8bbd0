#include "shmem/collective/broadcast.h"

#include "shmem/collective/piece.h"
#include "shmem/collective/round.h"

struct source {
    int rank;
    bool is_passed_on; // this rank has neighbours that lie further from the root
};

// The neighbour that lies nearer to the root, which is another rank.
static struct source find_source(const struct shmwin_neighbours *neighbours, int root)
{
    int position = neighbours->position_of[root];
    for (int i = 0; i < neighbours->child_count; i++)
        if (shmwin_subtree_holds(neighbours->children[i], position))
            return (struct source){neighbours->children[i].leader, true};
    int rank = neighbours->parent;
    for (int i = 0; rank == SHMWIN_NO_RANK; i++)
        if (shmwin_subtree_holds(neighbours->top.members[i], position))
            rank = neighbours->top.members[i].leader;
    return (struct source){rank, neighbours->child_count > 0};
}

// `cursor` is NULL for a buffer without gaps.
SHMWIN_INLINE bool send_pieces(struct shmwin_team *team, const struct shmwin_buffer *buffer,
                               struct shmwin_cursor *cursor)
{
    team->call_bytes = buffer->bytes;
    for (size_t done = 0, bytes; done < buffer->bytes; done += bytes) {
        bytes = shmwin_min(buffer->bytes - done, SHMWIN_PIECE_BYTES);
        struct shmwin_round round = shmwin_round_begin(team, bytes);
        void *message = shmwin_round_draft(team, round);
        if (cursor)
            shmwin_piece_pack(message, cursor, bytes);
        else
            shmwin_stores_write(&team->stores, message, (const void *)(buffer->address + done),
                                bytes);
        shmwin_round_post(team, round);
        shmwin_round_finish(team, round);
    }
    return true;
}

// Receivers go by the root's length, so that all ranks begin the same rounds even if their buffers
// differ in size.
SHMWIN_INLINE bool receive_pieces(struct shmwin_team *team, const struct shmwin_buffer *buffer,
                                  struct shmwin_cursor *cursor, struct source source)
{
    const struct shmwin_round_slot *first =
        shmwin_round_await(team, team->begun.rounds + 1, source.rank);
    size_t total = team->is_abandoned ? 0 : first->call_bytes;
    team->call_bytes = total;
    bool fits = total <= buffer->bytes;
    for (size_t done = 0, bytes; done < total; done += bytes) {
        bytes = shmwin_min(total - done, SHMWIN_PIECE_BYTES);
        struct shmwin_round round = shmwin_round_begin(team, bytes);
        const void *message = shmwin_round_read(team, round, source.rank);
        if (source.is_passed_on) {
            shmwin_stores_write(&team->stores, shmwin_round_draft(team, round), message, bytes);
            shmwin_round_post(team, round);
        }
        if (fits && cursor)
            shmwin_piece_unpack(cursor, message, bytes);
        else if (fits)
            shmwin_copy((void *)(buffer->address + done), message, bytes);
        shmwin_round_finish(team, round);
    }
    return fits;
}

SHMWIN_INLINE bool broadcast(struct shmwin_team *team, const struct shmwin_buffer *buffer,
                             struct shmwin_cursor *cursor, int root)
{
    return team->rank == root
               ? send_pieces(team, buffer, cursor)
               : receive_pieces(team, buffer, cursor, find_source(&team->by_topology, root));
}

SHMWIN_NOINLINE static bool broadcast_with_gaps(struct shmwin_team *team,
                                                const struct shmwin_buffer *buffer, int root)
{
    struct shmwin_cursor cursor;
    shmwin_buffer_cursor(buffer, 0, &cursor);
    return broadcast(team, buffer, &cursor, root);
}

bool shmwin_broadcast(struct shmwin_team *team, const struct shmwin_buffer *buffer, int root)
{
    if (buffer->bytes == 0)
        return true;
    return buffer->plan ? broadcast_with_gaps(team, buffer, root)
                        : broadcast(team, buffer, NULL, root);
}
