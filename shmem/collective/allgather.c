#include "shmem/collective/allgather.h"

#include "shmem/collective/piece.h"
#include "shmem/collective/round.h"

// The same part of every rank's block.
struct part {
    size_t at, bytes;
};

static struct shmwin_buffer block_of(const struct shmwin_gathering *gathering, int rank)
{
    return shmwin_buffer_shifted(gathering->output, (uintptr_t)(gathering->stride * rank));
}

static struct shmwin_cursor *seek(struct shmwin_cursor *cursor, const struct shmwin_buffer *buffer,
                                  size_t at)
{
    shmwin_buffer_cursor(buffer, 0, cursor);
    shmwin_cursor_seek(cursor, at);
    return cursor;
}

SHMWIN_INLINE void pack_own(const struct shmwin_team *team,
                            const struct shmwin_gathering *gathering, struct part part,
                            void *message)
{
    struct shmwin_buffer own =
        gathering->input ? *gathering->input : block_of(gathering, team->rank);
    struct shmwin_cursor cursor;
    if (own.plan)
        shmwin_piece_pack(message, seek(&cursor, &own, part.at), part.bytes);
    else
        shmwin_copy(message, (const void *)(own.address + part.at), part.bytes);
}

SHMWIN_INLINE void unpack(const struct shmwin_team *team, const struct shmwin_gathering *gathering,
                          struct part part, int rank, const void *message)
{
    struct shmwin_buffer block = block_of(gathering, rank);
    struct shmwin_cursor cursor;
    if (team->is_abandoned || (rank == team->rank && !gathering->input))
        return;
    if (block.plan)
        shmwin_piece_unpack(seek(&cursor, &block, part.at), message, part.bytes);
    else
        shmwin_copy((void *)(block.address + part.at), message, part.bytes);
}

// Posts this rank's own part in a new round, and copies it to the output.
SHMWIN_INLINE struct shmwin_round
post_own(struct shmwin_team *team, const struct shmwin_gathering *gathering, struct part part)
{
    struct shmwin_round round = shmwin_round_begin(team, part.bytes);
    void *message = shmwin_round_draft(team, round);
    pack_own(team, gathering, part, message);
    unpack(team, gathering, part, team->rank, message); // before a neighbour takes its cache lines
    shmwin_round_post(team, round);
    return round;
}

static void gather_directly(struct shmwin_team *team, const struct shmwin_gathering *gathering,
                            struct part part)
{
    struct shmwin_round round = post_own(team, gathering, part);
    for (int rank = 0; rank < team->ranks; rank++)
        if (rank != team->rank)
            unpack(team, gathering, part, rank, shmwin_round_read(team, round, rank));
    shmwin_round_finish(team, round);
}

static void gather_round_ring(struct shmwin_team *team, const struct shmwin_gathering *gathering,
                              struct part part)
{
    const struct shmwin_neighbours *neighbours = &team->by_topology;
    struct shmwin_round round = post_own(team, gathering, part);
    for (int hop = 1; hop < team->ranks; hop++) {
        struct shmwin_round before = round;
        const void *arrived = shmwin_round_read(team, before, neighbours->previous);
        if (hop < team->ranks - 1) {
            round = shmwin_round_begin(team, part.bytes);
            shmwin_copy(shmwin_round_draft(team, round), arrived, part.bytes);
            shmwin_round_post(team, round);
        }
        int position = (neighbours->own.first + team->ranks - hop) % team->ranks;
        unpack(team, gathering, part, neighbours->rank_at[position], arrived);
        shmwin_round_finish(team, before);
    }
}

// In the tree, a message has the blocks of all ranks in the order of their positions. On the way
// up, only those of the sender's subtree are filled in.
static void copy_subtrees(struct shmwin_team *team, struct shmwin_round round, char *message,
                          const struct shmwin_subtree *subtrees, int count, size_t bytes)
{
    for (int i = 0; i < count; i++) {
        const char *from = shmwin_round_read(team, round, subtrees[i].leader);
        size_t at = (size_t)subtrees[i].first * bytes;
        shmwin_copy(message + at, from + at, (size_t)subtrees[i].ranks * bytes);
    }
}

static void gather_by_tree(struct shmwin_team *team, const struct shmwin_gathering *gathering,
                           struct part part)
{
    const struct shmwin_neighbours *neighbours = &team->by_topology;
    size_t total = (size_t)team->ranks * part.bytes;
    struct shmwin_round up = shmwin_round_begin(team, total);
    char *message = shmwin_round_draft(team, up);
    pack_own(team, gathering, part, message + (size_t)neighbours->own.first * part.bytes);
    copy_subtrees(team, up, message, neighbours->children, neighbours->child_count, part.bytes);
    shmwin_round_post(team, up);

    struct shmwin_round down = shmwin_round_begin(team, total);
    bool is_on_top = neighbours->parent == SHMWIN_NO_RANK;
    const char *whole = is_on_top ? NULL : shmwin_round_read(team, down, neighbours->parent);
    if (is_on_top || neighbours->child_count > 0) {
        message = shmwin_round_draft(team, down);
        if (is_on_top)
            copy_subtrees(team, up, message, neighbours->top.members, neighbours->top.count,
                          part.bytes);
        else
            shmwin_copy(message, whole, total);
        shmwin_round_post(team, down);
        whole = message;
    }
    for (int position = 0; position < team->ranks; position++)
        unpack(team, gathering, part, neighbours->rank_at[position],
               whole + (size_t)position * part.bytes);
    shmwin_round_finish(team, down);
}

static bool gather(struct shmwin_team *team, const struct shmwin_gathering *gathering)
{
    size_t bytes = gathering->output.bytes;
    shmwin_call_begin(team, shmwin_digest(bytes, 0)); // no reduction has that second number
    for (struct part part = {0}; part.at < bytes && !team->is_abandoned; part.at += part.bytes) {
        part.bytes = shmwin_min(bytes - part.at, SHMWIN_PIECE_BYTES);
        if (team->by_topology.is_flat)
            gather_directly(team, gathering, part);
        else if (part.bytes * (size_t)team->ranks <= SHMWIN_PIECE_BYTES)
            gather_by_tree(team, gathering, part);
        else
            gather_round_ring(team, gathering, part);
    }
    return !team->is_abandoned;
}

bool shmwin_allgather(struct shmwin_team *team, const struct shmwin_gathering *gathering)
{
    const struct shmwin_buffer *input = gathering->input;
    if (!input || input->bytes >= gathering->output.bytes)
        return gather(team, gathering);
    struct shmwin_buffer own = block_of(gathering, team->rank);
    if (input->bytes)
        shmwin_transfer_buffers(&own, input, input->bytes);
    return gather(team, &(struct shmwin_gathering){NULL, gathering->output, gathering->stride});
}
