#include "shmem/atomic/bulk.h"

#include "shmem/atomic/stripes.h"
#include "shmem/data/copy.h"
#include "shmem/data/reduce.h"
#include "shmem/data/transfer.h"

enum { LARGEST_ELEMENT = sizeof(shmwin_complex_f128), MOST_AT_ONCE = 16, FETCH_AHEAD = 512 };

struct pass {
    struct shmwin_stripes *stripes;
    uintptr_t key_bias;
    shmwin_reducer *reduce; // NULL for REPLACE and NO_OP
    bool writes, fetches;
    enum shmwin_op op;
    enum shmwin_type type;
    size_t element;
    struct shmwin_stripe *stripe; // the stripe that this pass owns, or NULL
    uintptr_t granule;            // the target address at which its granule starts
};

// Where equal blocks lie on each side. A side that the pass does not use is never read.
struct sides {
    struct shmwin_blocks target, origin, result;
};

SHMWIN_INLINE struct pass start(const struct shmwin_update *update, bool fetches)
{
    return (struct pass){.stripes = update->stripes,
                         .key_bias = update->key_bias,
                         .reduce = shmwin_reducer_for(update->op, update->type),
                         .writes = update->op != SHMWIN_NO_OP,
                         .fetches = fetches,
                         .op = update->op,
                         .type = update->type,
                         .element = shmwin_type_size(update->type)};
}

SHMWIN_INLINE void release(const struct pass *pass)
{
    if (pass->stripe)
        shmwin_stripes_release(pass->stripes, pass->stripe);
}

// Takes the stripe of `address`. Returns how many bytes of its granule lie above `address`.
SHMWIN_INLINE size_t own(struct pass *pass, uintptr_t address)
{
    if (!pass->stripes)
        return PTRDIFF_MAX;
    if (!pass->stripe || address - pass->granule >= SHMWIN_GRANULE) {
        uintptr_t key = address + pass->key_bias;
        release(pass);
        pass->stripe = shmwin_stripes_own(pass->stripes, key);
        pass->granule = address - key % SHMWIN_GRANULE;
    }
    return pass->granule + SHMWIN_GRANULE - 1 - address;
}

SHMWIN_INLINE size_t whole_elements(size_t bytes, size_t element)
{
    return SHMWIN_LIKELY((element & (element - 1)) == 0) ? bytes & -element
                                                         : bytes - bytes % element;
}

// The CPU atomic that takes the next stripe stalls the pipeline. Prefetching the next granule first
// lets its cache misses overlap with that stall.
SHMWIN_INLINE void fetch_ahead(uintptr_t target, uintptr_t origin)
{
    for (size_t at = 0; at < FETCH_AHEAD; at += SHMWIN_LINE) {
        __builtin_prefetch((const void *)(target + at), 1);
        __builtin_prefetch((const void *)(origin + at));
    }
}

// One block, which may run through many granules.
SHMWIN_INLINE void update_block(struct pass *pass, uintptr_t target, uintptr_t origin,
                                uintptr_t result, size_t bytes)
{
    for (size_t size; bytes; bytes -= size, target += size, origin += size, result += size) {
        size_t above = own(pass, target);
        size = bytes <= above
                   ? bytes
                   : shmwin_min(bytes, whole_elements(above, pass->element) + pass->element);
        if (pass->fetches)
            shmwin_copy((void *)result, (const void *)target, size);
        if (pass->reduce)
            pass->reduce(target, 0, origin, 0, size, 1);
        else if (pass->writes)
            shmwin_copy((void *)target, (const void *)origin, size);
        if (bytes - size >= SHMWIN_GRANULE)
            fetch_ahead(target + size, origin + size);
    }
}

// Owns the stripe of the first of `count` blocks, and returns how many lie wholly under it.
SHMWIN_INLINE size_t own_strided(struct pass *pass, struct shmwin_blocks target, size_t size,
                                 size_t count)
{
    size_t above = own(pass, target.at), last_element = size - pass->element;
    if (!pass->stripes)
        return count;
    if (last_element > above)
        return 0;
    size_t room = target.stride < 0 ? target.at - pass->granule : above - last_element;
    size_t step = target.stride < 0 ? -(size_t)target.stride : (size_t)target.stride;
    return step * (count - 1) <= room ? count : 1 + (uint32_t)room / (uint32_t)step;
}

SHMWIN_INLINE struct shmwin_blocks from_block(struct shmwin_blocks strided, size_t i)
{
    return (struct shmwin_blocks){.at = strided.at + i * (uintptr_t)strided.stride,
                                  .stride = strided.stride};
}

SHMWIN_NOINLINE static void update_crossing_block(struct pass *pass, uintptr_t target,
                                                  uintptr_t origin, uintptr_t result, size_t bytes)
{
    update_block(pass, target, origin, result, bytes);
}

SHMWIN_INLINE void apply(const struct pass *pass, struct sides sides, size_t size, size_t count)
{
    struct shmwin_blocks target = sides.target, origin = sides.origin, result = sides.result;
    if (pass->fetches)
        shmwin_transfer_blocks(&result, &target, size, count);
    if (pass->reduce)
        pass->reduce(sides.target.at, sides.target.stride, sides.origin.at, sides.origin.stride,
                     size, count);
    else if (pass->writes)
        shmwin_transfer_blocks(&target, &origin, size, count);
}

// The blocks of a granule go to the kernels together.
SHMWIN_NOINLINE static void update_strided(struct pass *pass, const struct sides *all, size_t size,
                                           size_t count)
{
    for (size_t done = 0, some; done < count; done += some) {
        struct sides sides = {from_block(all->target, done), from_block(all->origin, done),
                              from_block(all->result, done)};
        some = own_strided(pass, sides.target, size, count - done);
        if (some) {
            apply(pass, sides, size, some);
        } else {
            update_crossing_block(pass, sides.target.at, sides.origin.at, sides.result.at, size);
            some = 1;
        }
    }
}

SHMWIN_INLINE struct shmwin_stripe *try_to_own(const struct shmwin_stripes *stripes, uintptr_t key)
{
    struct shmwin_stripe *stripe = shmwin_stripes_stripe(stripes, key);
    return shmwin_stripe_try_own(stripe) ? stripe : NULL;
}

// A little data in several granules, such as a patch of a matrix, is done in one go if all their
// stripes are free. Each is only tried, never waited for, so they need no order.
struct holding {
    size_t count;
    struct shmwin_stripe *locked[MOST_AT_ONCE];
};

SHMWIN_INLINE void let_go(const struct pass *pass, const struct holding *holding)
{
    const struct shmwin_stripes stripes = *pass->stripes;
    for (size_t i = 0; i < holding->count; i++)
        shmwin_stripes_release(&stripes, holding->locked[i]);
}

// Owns the stripes of `bytes` at `address`, or else none.
SHMWIN_INLINE bool try_to_hold(struct pass *pass, struct holding *holding, uintptr_t address,
                               size_t bytes)
{
    const struct shmwin_stripes stripes = *pass->stripes;
    uintptr_t key = address + pass->key_bias;
    size_t granules = 1 + (key % SHMWIN_GRANULE + bytes - 1) / SHMWIN_GRANULE, owned = 0;
    if (granules > MOST_AT_ONCE)
        return false;
    release(pass);
    pass->stripe = NULL;
    while (owned < granules &&
           (holding->locked[owned] = try_to_own(&stripes, key + owned * SHMWIN_GRANULE)))
        owned++;
    holding->count = owned;
    if (owned < granules)
        let_go(pass, holding);
    return owned == granules;
}

SHMWIN_INLINE bool update_at_once(struct pass *pass, struct sides sides, size_t size, size_t count)
{
    struct holding holding;
    size_t bytes = (count - 1) * (size_t)sides.target.stride + size;
    if (!pass->stripes || sides.target.stride < 0 || size * count > SHMWIN_GRANULE ||
        bytes <= SHMWIN_GRANULE / 2 || !try_to_hold(pass, &holding, sides.target.at, bytes))
        return false;
    apply(pass, sides, size, count);
    let_go(pass, &holding);
    return true;
}

// The same for small blocks at listed offsets, which would otherwise change stripes at every turn.
SHMWIN_NOINLINE static bool reduce_list_at_once(struct pass *pass, const struct sides *sides,
                                                size_t size, size_t count)
{
    const int32_t *list = sides->target.list;
    int32_t low = list[0], high = list[0];
    for (size_t i = 1; i < count; i++) {
        low = list[i] < low ? list[i] : low;
        high = list[i] > high ? list[i] : high;
    }
    shmwin_reducer *reduce =
        size == pass->element ? shmwin_scalar_reducers[pass->type][pass->op] : pass->reduce;
    struct holding holding;
    if (!try_to_hold(pass, &holding, sides->target.at + (uintptr_t)low,
                     (size_t)high - (size_t)low + size))
        return false;
    for (size_t i = 0; i < count; i++)
        reduce(sides->target.at + (uintptr_t)list[i], 0, shmwin_block_at(sides->origin, i), 0, size,
               1);
    let_go(pass, &holding);
    return true;
}

SHMWIN_INLINE bool is_dense(struct shmwin_blocks blocks)
{
    const ptrdiff_t most = SHMWIN_GRANULE / 2;
    return !blocks.list && blocks.stride <= most && blocks.stride >= -most;
}

SHMWIN_INLINE bool follows(struct shmwin_blocks blocks, size_t size, size_t i)
{
    return shmwin_block_at(blocks, i) == shmwin_block_at(blocks, i - 1) + size;
}

// How many blocks from `first` on make one run on every side, as the pieces of a cut block do.
SHMWIN_INLINE size_t count_adjacent(struct sides sides, size_t size, size_t first, size_t count)
{
    size_t i = first + 1;
    while (i < count && follows(sides.target, size, i) && follows(sides.origin, size, i) &&
           follows(sides.result, size, i))
        i++;
    return i - first;
}

SHMWIN_INLINE void update_blocks(struct pass *pass, struct sides sides, size_t size, size_t count)
{
    if (count > 2 && is_dense(sides.target) && !sides.origin.list && !sides.result.list) {
        if (!update_at_once(pass, sides, size, count))
            update_strided(pass, &(struct sides){sides.target, sides.origin, sides.result}, size,
                           count);
        return;
    }
    if (count > 2 && sides.target.list && pass->stripes && pass->reduce && !pass->fetches &&
        size * count <= SHMWIN_GRANULE &&
        reduce_list_at_once(pass, &(struct sides){sides.target, sides.origin, sides.result}, size,
                            count))
        return;
    for (size_t i = 0, some; i < count; i += some) {
        some = count_adjacent(sides, size, i, count);
        update_block(pass, shmwin_block_at(sides.target, i), shmwin_block_at(sides.origin, i),
                     shmwin_block_at(sides.result, i), some * size);
    }
}

struct cursors {
    struct shmwin_cursor *target, *origin, *result; // the last two are `target` if not used
};

struct walk {
    struct pass *pass;
    uintptr_t origin, result;
};

SHMWIN_INLINE bool visit(void *context, struct shmwin_blocks target, size_t size, size_t count)
{
    struct walk *walk = context;
    if (whole_elements(size, walk->pass->element) != size)
        return false;
    struct sides sides = {
        target, {walk->origin, (ptrdiff_t)size, NULL}, {walk->result, (ptrdiff_t)size, NULL}};
    update_blocks(walk->pass, sides, size, count);
    walk->origin += size * count;
    walk->result += size * count;
    return true;
}

SHMWIN_INLINE void pass_buffers(const struct pass *pass, struct cursors cursors, size_t size,
                                size_t count)
{
    if (pass->writes)
        shmwin_cursor_pass(cursors.origin, size, count);
    if (pass->fetches)
        shmwin_cursor_pass(cursors.result, size, count);
}

// Each of the following updates some of `bytes` and returns how many.

// For the usual case that only the target is scattered.
SHMWIN_INLINE size_t walk_target(struct pass *pass, struct cursors cursors, size_t bytes)
{
    if ((pass->writes && shmwin_cursor_run_length(cursors.origin) < bytes) ||
        (pass->fetches && shmwin_cursor_run_length(cursors.result) < bytes))
        return 0;
    struct walk walk = {pass, shmwin_cursor_address(cursors.origin),
                        shmwin_cursor_address(cursors.result)};
    size_t done = shmwin_cursor_walk(cursors.target, bytes, visit, &walk);
    pass_buffers(pass, cursors, done, done != 0);
    return done;
}

// Does nothing if the next element is split on some side.
SHMWIN_NOINLINE static size_t update_in_step(struct pass *pass, struct cursors cursors,
                                             size_t bytes)
{
    const struct shmwin_cursor *target = cursors.target, *origin = cursors.origin,
                               *result = cursors.result;
    size_t size = shmwin_min(shmwin_cursor_run_length(origin), shmwin_cursor_run_length(result));
    size = shmwin_min(size, shmwin_min(shmwin_cursor_run_length(target), bytes));
    size = whole_elements(size, pass->element);
    if (size == 0)
        return 0;
    size_t count = size == target->size   ? target->count
                   : size == origin->size ? origin->count
                   : size == result->size ? result->count
                                          : 1;
    count = shmwin_cursor_fit(target, size, shmwin_blocks_within(bytes, size, count));
    count = shmwin_cursor_fit(origin, size, shmwin_cursor_fit(result, size, count));

    struct sides sides = {shmwin_cursor_peek(target, size), shmwin_cursor_peek(origin, size),
                          shmwin_cursor_peek(result, size)};
    update_blocks(pass, sides, size, count);
    shmwin_cursor_pass(cursors.target, size, count);
    pass_buffers(pass, cursors, size, count);
    return size * count;
}

static void gather(char *element, struct shmwin_cursor *from, size_t size)
{
    struct shmwin_cursor to;
    shmwin_cursor_run(&to, (uintptr_t)element, size);
    shmwin_transfer(&to, from, size);
}

static void scatter(struct shmwin_cursor *to, const char *element, size_t size)
{
    struct shmwin_cursor from;
    shmwin_cursor_run(&from, (uintptr_t)element, size);
    shmwin_transfer(to, &from, size);
}

// For a pair with a gap inside, which is packed, updated and unpacked.
SHMWIN_NOINLINE static size_t update_split_element(struct pass *pass, struct cursors cursors)
{
    char value[LARGEST_ELEMENT], operand[LARGEST_ELEMENT];
    struct shmwin_cursor again = *cursors.target;
    own(pass, shmwin_cursor_address(&again));
    gather(value, cursors.target, pass->element);
    if (pass->fetches)
        scatter(cursors.result, value, pass->element);
    if (pass->writes) {
        gather(operand, cursors.origin, pass->element);
        if (pass->reduce)
            pass->reduce((uintptr_t)value, 0, (uintptr_t)operand, 0, pass->element, 1);
        scatter(&again, pass->reduce ? value : operand, pass->element);
    }
    return pass->element;
}

void shmwin_update_bulk(const struct shmwin_update *update, struct shmwin_cursor *target,
                        struct shmwin_cursor *origin, struct shmwin_cursor *result, size_t bytes)
{
    struct pass pass = start(update, result != NULL);
    struct cursors cursors = {target, pass.writes ? origin : target, result ? result : target};
    while (bytes >= pass.element) {
        size_t done = walk_target(&pass, cursors, bytes);
        if (!done)
            done = update_in_step(&pass, cursors, bytes);
        bytes -= done ? done : update_split_element(&pass, cursors);
    }
    release(&pass);
}

SHMWIN_NOINLINE static void update_gapped_run(const struct shmwin_update *update, void *target,
                                              const void *origin, void *result, size_t count)
{
    const struct shmwin_element *pair = &shmwin_elements[update->type];
    size_t value_size = (size_t)(pair->size - pair->index_size);
    struct shmwin_step steps[] = {
        {.size = value_size, .count = 1},
        {.size = pair->index_size, .count = 1, .offset = pair->index_offset},
    };
    struct shmwin_plan plan = {.steps = steps, .length = 2, .extent = pair->extent};
    if (pair->index_offset == value_size) {
        steps[0].size = pair->size;
        plan.length = 1;
    }
    struct shmwin_cursor targets, origins, results;
    shmwin_cursor_start(&targets, &plan, (uintptr_t)target, count);
    shmwin_cursor_start(&origins, &plan, (uintptr_t)origin, count);
    shmwin_cursor_start(&results, &plan, (uintptr_t)result, count);
    shmwin_update_bulk(update, &targets, &origins, result ? &results : NULL, count * pair->size);
}

void shmwin_update_run(const struct shmwin_update *update, void *target, const void *origin,
                       void *result, size_t count)
{
    size_t element = shmwin_type_size(update->type);
    if (SHMWIN_UNLIKELY(element != shmwin_type_extent(update->type))) {
        update_gapped_run(update, target, origin, result, count);
        return;
    }
    struct pass pass = start(update, result != NULL);
    update_block(&pass, (uintptr_t)target, (uintptr_t)origin, (uintptr_t)result, count * element);
    release(&pass);
}

void shmwin_update_strip(const struct shmwin_update *update, const struct shmwin_strip *target,
                         uintptr_t origin, ptrdiff_t origin_stride)
{
    struct pass pass = start(update, false);
    struct shmwin_blocks there = {target->at, target->stride, NULL};
    update_blocks(&pass, (struct sides){there, {origin, origin_stride, NULL}, there}, target->size,
                  target->count);
    release(&pass);
}
