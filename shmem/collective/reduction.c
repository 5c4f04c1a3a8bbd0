#include "shmem/collective/reduction.h"

#include "shmem/collective/round.h"
#include "shmem/data/copy.h"
#include "shmem/data/reduce.h"

// The ring takes one round per rank, which pays when each round has about this much to move.
enum { LEAST_RING_PIECE = 2048 };

struct context {
    struct shmwin_team *team;
    const struct shmwin_neighbours *neighbours;
    const struct shmwin_reduction *reduction;
    bool has_drafted; // the first piece of the input lies in the mailbox already
};

// Sets `to`, which may be `first`, to the combination of `first` and `second`.
SHMWIN_INLINE void combine(struct context context, void *to, const void *first, const void *second,
                           size_t bytes)
{
    enum shmwin_op op = context.reduction->op;
    enum shmwin_type type = context.reduction->type;
    shmwin_combiner *combine_lines = shmwin_kernels->combine[type][op];
    size_t done = combine_lines ? bytes - bytes % SHMWIN_LINE : 0;
    if (done)
        combine_lines((uintptr_t)to, (uintptr_t)first, (uintptr_t)second, done);
    if (done == bytes)
        return;
    if (to != first)
        shmwin_copy((char *)to + done, (const char *)first + done, bytes - done);
    shmwin_reducer_for(op, type)((uintptr_t)to + done, 0, (uintptr_t)second + done, 0, bytes - done,
                                 1);
}

SHMWIN_INLINE bool gets_result(struct context context, struct shmwin_subtree subtree)
{
    int root = context.reduction->root;
    return root == SHMWIN_EVERY_RANK ||
           shmwin_subtree_holds(subtree, context.neighbours->position_of[root]);
}

SHMWIN_INLINE bool only_sends(struct context context)
{
    return context.neighbours->child_count == 0 && !gets_result(context, context.neighbours->own);
}

// Combines the inputs of this rank's subtree, posts that if a neighbour needs it, and returns it. A
// neighbour that reads a message takes its cache lines away, so a leaf returns its input rather
// than the posted copy. If the output overwrites the input, a short one is kept in `spare`.
SHMWIN_INLINE const void *go_up(struct context context, struct shmwin_round round, size_t at,
                                size_t bytes, char spare[SHMWIN_SLOT_BYTES])
{
    const struct shmwin_reduction *reduction = context.reduction;
    const struct shmwin_neighbours *neighbours = context.neighbours;
    const char *input = reduction->input + at;
    bool input_lasts = reduction->input != reduction->output || neighbours->top.own == 0;
    if (neighbours->is_flat && reduction->root == context.team->rank && input_lasts)
        return input;
    void *partial = shmwin_round_draft(context.team, round);
    if (!only_sends(context))
        shmwin_copy(partial, input, bytes);
    else if (at > 0 || !context.has_drafted)
        shmwin_stores_write(&context.team->stores, partial, input, bytes);
    for (int i = 0; i < neighbours->child_count; i++)
        combine(context, partial, partial,
                shmwin_round_read(context.team, round, neighbours->children[i].leader), bytes);
    shmwin_round_post(context.team, round);
    if (neighbours->child_count > 0 || (!input_lasts && bytes > SHMWIN_SLOT_BYTES))
        return partial;
    if (input_lasts)
        return input;
    shmwin_copy(spare, input, bytes);
    return spare;
}

// All are read before any is combined, since the result may overwrite the input.
SHMWIN_INLINE void combine_top(struct context context, struct shmwin_round round, void *result,
                               const void *own, size_t bytes)
{
    const struct shmwin_tree_group *top = &context.neighbours->top;
    const void *partials[SHMWIN_TREE_FAN_IN];
    for (int i = 0; i < top->count; i++)
        partials[i] =
            i == top->own ? own : shmwin_round_read(context.team, round, top->members[i].leader);
    for (int i = 1; i < top->count && !context.team->is_abandoned; i++)
        combine(context, result, i == 1 ? partials[0] : result, partials[i], bytes);
}

SHMWIN_INLINE void hand_out(struct context context, void *to, const void *result, size_t bytes)
{
    if (!context.team->is_abandoned)
        shmwin_copy(to, result, bytes);
}

// In a tree with more than the top group, the result comes down in a round of its own.
static void go_down(struct context context, struct shmwin_round up, const void *partial, size_t at,
                    size_t bytes)
{
    struct shmwin_team *team = context.team;
    const struct shmwin_neighbours *neighbours = context.neighbours;
    int root = context.reduction->root;
    struct shmwin_round down = shmwin_round_begin(team, bytes);
    if (gets_result(context, neighbours->own)) {
        bool is_passed_on = neighbours->child_count > 0 && root != team->rank;
        void *result =
            is_passed_on ? shmwin_round_draft(team, down) : context.reduction->output + at;
        if (neighbours->parent == SHMWIN_NO_RANK)
            combine_top(context, up, result, partial, bytes);
        else
            hand_out(context, result, shmwin_round_read(team, down, neighbours->parent), bytes);
        if (is_passed_on)
            shmwin_round_post(team, down);
        if (is_passed_on && root == SHMWIN_EVERY_RANK)
            hand_out(context, context.reduction->output + at, result, bytes);
    }
    shmwin_round_finish(team, down);
}

SHMWIN_INLINE void reduce_by_tree(struct context context)
{
    const struct shmwin_reduction *reduction = context.reduction;
    char spare[SHMWIN_SLOT_BYTES];
    for (size_t at = 0, bytes; at < reduction->bytes && !context.team->is_abandoned; at += bytes) {
        bytes = shmwin_min(reduction->bytes - at, SHMWIN_PIECE_BYTES);
        struct shmwin_round up = shmwin_round_begin(context.team, bytes);
        const void *partial = go_up(context, up, at, bytes, spare);
        if (!context.neighbours->is_flat) {
            go_down(context, up, partial, at, bytes);
            continue;
        }
        if (gets_result(context, context.neighbours->own))
            combine_top(context, up, reduction->output + at, partial, bytes);
        shmwin_round_finish(context.team, up);
    }
}

// Pieces shrink towards the end of the data, so that every rank still has one to work on.
static size_t choose_piece(struct context context, size_t bytes_left)
{
    size_t share = (bytes_left - 1) / (size_t)context.team->ranks + 1;
    return shmwin_min(shmwin_round_up(share, SHMWIN_LINE), SHMWIN_PIECE_BYTES);
}

// Each piece starts at the rank after the root and ends at the root, and every rank adds its part.
SHMWIN_NOINLINE static void reduce_along_ring(struct context context)
{
    struct shmwin_team *team = context.team;
    const struct shmwin_reduction *reduction = context.reduction;
    int previous = context.neighbours->previous;
    size_t piece = choose_piece(context, reduction->bytes);
    for (size_t at = 0; at < reduction->bytes && !team->is_abandoned; at += piece) {
        size_t bytes = shmwin_min(reduction->bytes - at, piece);
        struct shmwin_round round = shmwin_round_begin(team, bytes);
        bool is_root = team->rank == reduction->root;
        void *partial = is_root ? reduction->output + at : shmwin_round_draft(team, round);
        const void *arrived =
            previous == reduction->root ? NULL : shmwin_round_read(team, round, previous);
        if (!arrived)
            shmwin_copy(partial, reduction->input + at, bytes);
        else if (!team->is_abandoned)
            combine(context, partial, reduction->input + at, arrived, bytes);
        if (!is_root)
            shmwin_round_post(team, round);
        shmwin_round_finish(team, round);
    }
}

// Every rank starts one piece of the block that begins at `start`. On its first lap a piece takes
// in the ranks' inputs, and on its second it hands them the result.
static void allreduce_block(struct context context, size_t start, size_t piece)
{
    struct shmwin_team *team = context.team;
    const struct shmwin_reduction *reduction = context.reduction;
    int ranks = team->ranks, last_hop = 2 * ranks - 2;
    struct shmwin_round before = {0};
    for (int hop = 0; hop <= last_hop; hop++) {
        size_t number = (size_t)((context.neighbours->own.first + 2 * ranks - hop) % ranks);
        size_t at = shmwin_min(start + number * piece, reduction->bytes);
        size_t bytes = shmwin_min(reduction->bytes - at, piece);
        const void *arrived = hop ? shmwin_round_read(team, before, context.neighbours->previous)
                                  : reduction->input + at;
        struct shmwin_round round = before;
        if (hop < last_hop) {
            round = shmwin_round_begin(team, piece);
            void *message = shmwin_round_draft(team, round);
            if (hop > 0 && hop < ranks)
                combine(context, message, reduction->input + at, arrived, bytes);
            else
                shmwin_copy(message, arrived, bytes);
            shmwin_round_post(team, round);
            arrived = message;
        }
        if (hop >= ranks - 1)
            hand_out(context, reduction->output + at, arrived, bytes);
        if (hop > 0)
            shmwin_round_finish(team, before);
        before = round;
    }
}

SHMWIN_NOINLINE static void allreduce_round_ring(struct context context)
{
    size_t bytes = context.reduction->bytes;
    for (size_t start = 0, piece; start < bytes && !context.team->is_abandoned;
         start += piece * (size_t)context.team->ranks) {
        piece = choose_piece(context, bytes - start);
        allreduce_block(context, start, piece);
    }
}

// Two ranks move as many bytes in the tree as on the ring, and in fewer rounds.
SHMWIN_INLINE bool takes_tree(struct context context)
{
    size_t ranks = (size_t)context.team->ranks;
    return ranks == 2 || context.reduction->bytes < ranks * LEAST_RING_PIECE;
}

// A leaf copies its first piece while the root is still busy with the last call. The round has not
// begun, so nothing needs undoing if the roll call fails.
SHMWIN_NOINLINE static bool pass_roll_call(struct context context)
{
    struct shmwin_team *team = context.team;
    const struct shmwin_reduction *reduction = context.reduction;
    shmwin_roll_call_answer(reduction->roll_call, reduction->root, team->call);
    if (context.has_drafted) {
        size_t bytes = shmwin_min(reduction->bytes, SHMWIN_PIECE_BYTES);
        void *message = shmwin_round_draft(team, shmwin_round_after(team->begun, bytes));
        shmwin_stores_write(&team->stores, message, reduction->input, bytes);
    }
    return shmwin_roll_call_await(reduction->roll_call, reduction->root, reduction->bytes);
}

bool shmwin_reduce(struct shmwin_team *team, const struct shmwin_reduction *reduction)
{
    struct context context = {team, reduction->keeps_order ? &team->by_rank : &team->by_topology,
                              reduction, false};
    uint64_t kind = (uint64_t)(reduction->root + 2) << 17 | (uint64_t)reduction->keeps_order << 16 |
                    (uint64_t)reduction->op << 8 | reduction->type;
    shmwin_call_begin(team, shmwin_digest(reduction->bytes, kind));
    if (reduction->roll_call) {
        context.has_drafted = takes_tree(context) && only_sends(context);
        if (!pass_roll_call(context))
            return false;
    }
    if (takes_tree(context))
        reduce_by_tree(context);
    else if (reduction->root == SHMWIN_EVERY_RANK)
        allreduce_round_ring(context);
    else
        reduce_along_ring(context);
    return !team->is_abandoned;
}
