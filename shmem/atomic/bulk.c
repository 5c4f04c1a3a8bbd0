#include "shmem/atomic/bulk.h"

#include "shmem/atomic/guard.h"
#include "shmem/data/copy.h"
#include "shmem/data/reduce.h"
#include "shmem/data/transfer.h"

enum { LARGEST_ELEMENT = sizeof(shmwin_complex_f128) };

struct job {
    const struct shmwin_update *update;
    shmwin_reducer *reduce; // NULL for REPLACE and NO_OP
    size_t element;
    struct shmwin_cursor *target, *origin, *result; // NULL if not used
    struct shmwin_stripe *stripe;                   // that is owned, if any
    uintptr_t granule;                              // the target address at which it was entered
};

// `count` blocks of `size` bytes on each side.
struct batch {
    size_t size, count;
};

static void release(struct job *job)
{
    if (job->stripe)
        shmwin_guard_release(job->update->guard, job->stripe);
}

SHMWIN_INLINE void own_granule_of(struct job *job, uintptr_t address)
{
    if (job->stripe && address - job->granule < SHMWIN_GRANULE)
        return;
    release(job);
    uintptr_t key = address + job->update->key_bias;
    job->stripe = shmwin_guard_own(job->update->guard, key);
    job->granule = address - key % SHMWIN_GRANULE;
}

SHMWIN_INLINE size_t whole_elements(size_t bytes, size_t element)
{
    return SHMWIN_LIKELY((element & (element - 1)) == 0) ? bytes & -element
                                                         : bytes - bytes % element;
}

// Owns the stripe of the batch's first element, and cuts the batch to that element's granule.
SHMWIN_INLINE struct batch own_batch(struct job *job, struct batch batch)
{
    struct shmwin_blocks blocks = shmwin_cursor_peek(job->target, batch.size);
    uintptr_t first = shmwin_block_at(blocks, 0);
    own_granule_of(job, first);

    size_t below = first - job->granule, above = SHMWIN_GRANULE - 1 - below;
    size_t last_element = batch.size - job->element;
    if (last_element > above)
        return (struct batch){whole_elements(above, job->element) + job->element, 1};
    if (blocks.list) {
        size_t count = 1;
        while (count < batch.count &&
               shmwin_block_at(blocks, count) - job->granule < SHMWIN_GRANULE - last_element)
            count++;
        return (struct batch){batch.size, count};
    }
    size_t room = blocks.stride < 0 ? below : above - last_element;
    size_t step = blocks.stride < 0 ? -(size_t)blocks.stride : (size_t)blocks.stride;
    batch.count = step > room ? 1 : 1 + shmwin_blocks_within(room, step, batch.count - 1);
    return batch;
}

// The most whole elements that lie alike on all sides; size 0 if the next element is split.
SHMWIN_INLINE struct batch next_batch(const struct job *job, size_t bytes)
{
    const struct shmwin_cursor *target = job->target;
    const struct shmwin_cursor *origin = job->origin ? job->origin : target;
    const struct shmwin_cursor *result = job->result ? job->result : target;
    size_t size =
        shmwin_min(shmwin_min(shmwin_cursor_run_length(target), bytes),
                   shmwin_min(shmwin_cursor_run_length(origin), shmwin_cursor_run_length(result)));
    size = whole_elements(size, job->element);
    if (size == 0)
        return (struct batch){0, 0};
    size_t count = size == target->size   ? target->count
                   : size == origin->size ? origin->count
                   : size == result->size ? result->count
                                          : 1;
    count = shmwin_cursor_fit(target, size, shmwin_blocks_within(bytes, size, count));
    count = shmwin_cursor_fit(origin, size, shmwin_cursor_fit(result, size, count));
    return (struct batch){size, count};
}

SHMWIN_INLINE void reduce_blocks(shmwin_reducer *reduce, struct shmwin_blocks target,
                                 struct shmwin_blocks origin, struct batch batch)
{
    if (!target.list && !origin.list)
        reduce(target.at, target.stride, origin.at, origin.stride, batch.size, batch.count);
    else
        for (size_t i = 0; i < batch.count; i++)
            reduce(shmwin_block_at(target, i), 0, shmwin_block_at(origin, i), 0, batch.size, 1);
}

SHMWIN_INLINE void update_batch(const struct job *job, struct batch batch)
{
    struct shmwin_blocks target = shmwin_cursor_peek(job->target, batch.size);
    if (job->result) {
        struct shmwin_blocks result = shmwin_cursor_peek(job->result, batch.size);
        shmwin_transfer_blocks(&result, &target, batch.size, batch.count);
        shmwin_cursor_pass(job->result, batch.size, batch.count);
    }
    if (job->origin) {
        struct shmwin_blocks origin = shmwin_cursor_peek(job->origin, batch.size);
        if (job->reduce)
            reduce_blocks(job->reduce, target, origin, batch);
        else
            shmwin_transfer_blocks(&target, &origin, batch.size, batch.count);
        shmwin_cursor_pass(job->origin, batch.size, batch.count);
    }
    shmwin_cursor_pass(job->target, batch.size, batch.count);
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
SHMWIN_NOINLINE static void update_split_element(struct job *job)
{
    char value[LARGEST_ELEMENT], operand[LARGEST_ELEMENT];
    struct shmwin_cursor again = *job->target;
    if (job->update->guard)
        own_granule_of(job, shmwin_cursor_peek(&again, 0).at);
    gather(value, job->target, job->element);
    if (job->result)
        scatter(job->result, value, job->element);
    if (!job->origin)
        return;
    gather(operand, job->origin, job->element);
    if (job->reduce)
        job->reduce((uintptr_t)value, 0, (uintptr_t)operand, 0, job->element, 1);
    scatter(&again, job->reduce ? value : operand, job->element);
}

void shmwin_update_bulk(const struct shmwin_update *update, struct shmwin_cursor *target,
                        struct shmwin_cursor *origin, struct shmwin_cursor *result, size_t bytes)
{
    struct job job = {.update = update,
                      .reduce = shmwin_reducer_for(update->op, update->type),
                      .element = shmwin_type_size(update->type),
                      .target = target,
                      .origin = update->op == SHMWIN_NO_OP ? NULL : origin,
                      .result = result};
    while (bytes >= job.element) {
        struct batch batch = next_batch(&job, bytes);
        if (SHMWIN_UNLIKELY(batch.size == 0)) {
            update_split_element(&job);
            bytes -= job.element;
            continue;
        }
        if (update->guard)
            batch = own_batch(&job, batch);
        update_batch(&job, batch);
        bytes -= batch.size * batch.count;
    }
    release(&job);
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
    shmwin_reducer *reduce = shmwin_reducer_for(update->op, update->type);
    struct job job = {.update = update};
    for (size_t at = 0, bytes = count * element, size; at < bytes; at += size) {
        uintptr_t first = (uintptr_t)target + at;
        size = bytes - at;
        if (update->guard) {
            own_granule_of(&job, first);
            size_t above = job.granule + SHMWIN_GRANULE - 1 - first;
            size = shmwin_min(size, whole_elements(above, element) + element);
        }
        if (result)
            shmwin_copy((char *)result + at, (const void *)first, size);
        if (reduce)
            reduce(first, 0, (uintptr_t)origin + at, 0, size, 1);
        else if (update->op == SHMWIN_REPLACE)
            shmwin_copy((void *)first, (const char *)origin + at, size);
    }
    release(&job);
}
