#include "shmem/data/plan.h"

enum { SMALL_PIECE = 8, MOST_PIECES = 4 };

static struct shmwin_body empty_body(size_t first)
{
    return (struct shmwin_body){.first = first, .span = {PTRDIFF_MAX, PTRDIFF_MIN}};
}

void shmwin_planner_start(struct shmwin_planner *planner, struct shmwin_step *steps,
                          int32_t *entries)
{
    *planner = (struct shmwin_planner){.steps = steps, .entries = entries, .body = empty_body(0)};
}

static void cover(struct shmwin_span *span, struct shmwin_span part)
{
    span->low = part.low < span->low ? part.low : span->low;
    span->high = part.high > span->high ? part.high : span->high;
}

static bool near(ptrdiff_t distance)
{
    return distance > INT32_MIN / 2 && distance < INT32_MAX / 2;
}

// Whether `blocks` makes only a few entries, all within reach of a list at `offset`.
SHMWIN_INLINE bool listable(const struct shmwin_step *blocks, size_t pieces, ptrdiff_t offset)
{
    ptrdiff_t distance;
    return blocks->count <= SHMWIN_PLAN_LISTED && blocks->count * pieces <= SHMWIN_PLAN_LISTED &&
           !__builtin_sub_overflow(blocks->offset, offset, &distance) && near(distance) &&
           near(blocks->stride) && near(blocks->stride * (ptrdiff_t)blocks->count);
}

// How many entries of the list one block makes; 0 unless it is one entry or a few small ones. A few
// small pieces of a list cost less than a step does, since they have no branch to mispredict.
SHMWIN_INLINE size_t count_pieces(const struct shmwin_step *list, size_t size)
{
    if (size == list->size)
        return 1;
    if (list->list && list->size <= SMALL_PIECE)
        for (size_t pieces = 2; pieces <= MOST_PIECES; pieces++)
            if (size == pieces * list->size)
                return pieces;
    return 0;
}

SHMWIN_INLINE void append_to_list(struct shmwin_planner *planner, struct shmwin_step *list,
                                  const struct shmwin_step *blocks)
{
    ptrdiff_t block = blocks->offset - list->offset;
    size_t listed = planner->listed;
    for (size_t i = 0; i < blocks->count; i++, block += blocks->stride) {
        size_t at = 0;
        do
            planner->entries[listed++] = (int32_t)(block + (ptrdiff_t)at);
        while ((at += list->size) < blocks->size);
    }
    list->count += listed - planner->listed;
    planner->listed = listed;
}

SHMWIN_INLINE bool join_in_list(struct shmwin_planner *planner, struct shmwin_step *last,
                                const struct shmwin_step *blocks)
{
    size_t pieces = count_pieces(last, blocks->size);
    if (!pieces || !listable(blocks, pieces, last->offset))
        return false;
    if (!last->list) {
        struct shmwin_step first = *last;
        if (!listable(&first, 1, first.offset))
            return false;
        last->count = 0;
        last->list = planner->entries + planner->listed;
        append_to_list(planner, last, &first);
    }
    append_to_list(planner, last, blocks);
    return true;
}

void shmwin_planner_add(struct shmwin_planner *planner, ptrdiff_t offset, size_t size, size_t count,
                        ptrdiff_t stride)
{
    if (size == 0 || count == 0)
        return;
    struct shmwin_step blocks;
    struct shmwin_span span;
    if (!shmwin_step_set(&blocks, offset, size, count, stride, &span)) {
        planner->overflowed = true;
        return;
    }
    cover(&planner->body.span, span);

    struct shmwin_step *next = &planner->steps[planner->length];
    bool follows_blocks = planner->length > planner->body.first && next[-1].size != 0;
    if (follows_blocks && join_in_list(planner, next - 1, &blocks))
        return;
    *next = blocks;
    planner->length++;
}

struct shmwin_body shmwin_planner_open_loop(struct shmwin_planner *planner)
{
    struct shmwin_body outer = planner->body;
    planner->body = empty_body(planner->length);
    return outer;
}

void shmwin_planner_close_loop(struct shmwin_planner *planner, const struct shmwin_body *outer,
                               size_t count, ptrdiff_t stride)
{
    struct shmwin_body body = planner->body;
    size_t length = planner->length - body.first;
    planner->body = *outer;
    if (length == 0)
        return;
    planner->overflowed |= !shmwin_span_repeat(&body.span, count, stride);
    cover(&planner->body.span, body.span);

    bool folded = length == 1 && shmwin_step_repeat(&planner->steps[body.first], count, stride);
    if (!folded && count > 1)
        planner->steps[planner->length++] = (struct shmwin_step){
            .count = count, .stride = stride, .loop = {(uint32_t)length, (uint32_t)body.levels++}};
    planner->body.levels = shmwin_max(outer->levels, body.levels);
}

bool shmwin_planner_finish(const struct shmwin_planner *planner, ptrdiff_t extent,
                           struct shmwin_plan *plan)
{
    *plan = (struct shmwin_plan){.steps = planner->steps,
                                 .length = planner->length,
                                 .levels = planner->body.levels,
                                 .extent = extent,
                                 .span = planner->body.span};
    return !planner->overflowed && plan->levels <= SHMWIN_PLAN_LEVELS;
}
