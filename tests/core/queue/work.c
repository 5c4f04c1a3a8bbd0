// Every action in every layout, from one origin, against a plain model of the target's memory.
#include "tests/core/queue/world.h"

enum { ORIGIN, TARGET };
enum { MOST_WORDS = 6000, SPAN = 3 * MOST_WORDS, MOST_STEPS = 150, BATCH = 12, BATCHES = 25 };
enum { WORD = sizeof(uint64_t) };

// Some words of a span: as a plan, and as a plain list of their indices.
struct layout {
    struct shmwin_step steps[MOST_STEPS];
    struct shmwin_plan plan;
    size_t words, index[MOST_WORDS];
};

static void add_step(struct layout *layout, size_t first, size_t size, size_t count,
                     ptrdiff_t stride)
{
    layout->steps[layout->plan.length++] = (struct shmwin_step){.size = size * WORD,
                                                                .count = count,
                                                                .stride = stride * WORD,
                                                                .offset = (ptrdiff_t)first * WORD};
    for (size_t i = 0; i < size * count; i++)
        layout->index[layout->words++] = first + i / size * (size_t)stride + i % size;
}

// One run, a stride up or down, or more irregular blocks than one message can name.
static void draw_layout(struct layout *layout, struct rng *rng, size_t words)
{
    layout->plan = (struct shmwin_plan){.steps = layout->steps};
    layout->words = 0;
    size_t kind = rng_below(rng, 5), block = words % 3 ? 1 : 3, count = words / block;
    if (kind == 0)
        add_step(layout, 0, block, count, (ptrdiff_t)block + 1);
    if (kind == 1)
        add_step(layout, (count - 1) * (block + 1), block, count, -(ptrdiff_t)block - 1);
    for (size_t step = 0; layout->words < words; step++) {
        size_t size = words - layout->words;
        if (kind == 2 && step < MOST_STEPS - 1)
            size = shmwin_min(size, 1 + rng_below(rng, 5));
        add_step(layout, layout->words + step, size, 1, 0);
    }
}

struct operation {
    struct shmwin_queue_work work;
    struct layout target, operand, result;
    uint64_t operands[SPAN], results[SPAN], expected_results[SPAN];
};

static void draw_operation(struct operation *operation, struct rng *rng)
{
    static const enum shmwin_op ops[] = {SHMWIN_SUM, SHMWIN_BXOR, SHMWIN_REPLACE, SHMWIN_NO_OP};
    static const size_t most_words[] = {1, 5, 300, MOST_WORDS};
    enum shmwin_action action = (enum shmwin_action)rng_below(rng, SHMWIN_SWAP);
    bool copies = action == SHMWIN_PUT || action == SHMWIN_GET;
    size_t words = 1 + rng_below(rng, most_words[rng_below(rng, SHMWIN_COUNT_OF(most_words))]);
    operation->work = (struct shmwin_queue_work){
        .action = action,
        .op = copies ? SHMWIN_REPLACE : ops[rng_below(rng, action == SHMWIN_UPDATE ? 3 : 4)],
        .type = copies ? SHMWIN_U8 : SHMWIN_U64,
        .bytes = words * WORD,
        .is_due = rng_below(rng, 2)};
    draw_layout(&operation->target, rng, words);
    draw_layout(&operation->operand, rng, words);
    draw_layout(&operation->result, rng, words);
    for (size_t i = 0; i < words; i++)
        operation->operands[operation->operand.index[i]] = rng_next(rng);
}

static void apply_to_model(struct operation *operation, uint64_t *model)
{
    const struct shmwin_queue_work *work = &operation->work;
    for (size_t i = 0; i < operation->target.words; i++) {
        uint64_t *word = &model[operation->target.index[i]];
        uint64_t operand = operation->operands[operation->operand.index[i]];
        if (work->action == SHMWIN_GET || work->action == SHMWIN_FETCH_UPDATE)
            operation->expected_results[operation->result.index[i]] = *word;
        if (work->action != SHMWIN_GET && work->op != SHMWIN_NO_OP)
            *word = work->op == SHMWIN_SUM    ? *word + operand
                    : work->op == SHMWIN_BXOR ? *word ^ operand
                                              : operand;
    }
}

static void submit(struct world *world, struct operation *operation, size_t first)
{
    struct shmwin_cursor target, operand, result;
    shmwin_cursor_start(&target, &operation->target.plan, world->bases[TARGET] + first * WORD, 1);
    shmwin_cursor_start(&operand, &operation->operand.plan, (uintptr_t)operation->operands, 1);
    shmwin_cursor_start(&result, &operation->result.plan, (uintptr_t)operation->results, 1);
    struct shmwin_queue_work work = operation->work;
    work.target = &target;
    work.operand = &operand;
    work.result = &result;
    shmwin_queue_submit(&world->queues[TARGET], &work);
    memset(operation->operands, 0, sizeof operation->operands); // they have been copied
}

static void submit_random_batches(struct world *world)
{
    static struct operation batch[BATCH];
    struct rng rng = {1};
    for (int round = 0; world->rank == ORIGIN && round < BATCHES; round++) {
        for (struct operation *operation = batch; operation < batch + BATCH; operation++) {
            size_t first = rng_below(&rng, round % 2 ? 4 : WORLD_WORDS - SPAN);
            draw_operation(operation, &rng);
            apply_to_model(operation, world->expected[TARGET] + first);
            submit(world, operation, first);
        }
        shmwin_queue_flush(&world->stripes, round % 2 ? &world->queues[TARGET] : NULL, round % 3);
        for (struct operation *operation = batch; operation < batch + BATCH; operation++)
            assert_false(
                memcmp(operation->results, operation->expected_results, sizeof operation->results));
    }
}

static void jobs_take_effect_in_order(void **state)
{
    world_run(state, 2, submit_random_batches);
}

static void swap_and_fail_to(struct world *world)
{
    if (world->rank != ORIGIN)
        return;
    uint64_t old[3];
    world_submit(world, TARGET, SHMWIN_SWAP, 9, 1, (uint64_t[]){0, 5}, &old[0]);
    world_submit(world, TARGET, SHMWIN_SWAP, 9, 1, (uint64_t[]){0, 6}, &old[1]);
    world_submit(world, TARGET, SHMWIN_SWAP, 9, 1, (uint64_t[]){5, 7}, &old[2]);
    shmwin_queue_flush(&world->stripes, &world->queues[TARGET], true);
    assert_memory_equal(old, ((uint64_t[]){0, 5, 5}), sizeof old);
    world->expected[TARGET][9] = 7;
}

static void a_swap_writes_only_on_a_match(void **state)
{
    world_run(state, 2, swap_and_fail_to);
}

// Each pair is two blocks, so a message may run out of steps in the middle of one.
static void update_gapped_pairs(struct world *world)
{
    enum { PAIRS = 3000, GAP = 0x5a5a };
    static struct pair {
        int16_t value, gap;
        int32_t index;
    } before[PAIRS], operands[PAIRS], after[PAIRS];
    if (world->rank != ORIGIN)
        return;
    for (int i = 0; i < PAIRS; i++) {
        before[i] = (struct pair){(int16_t)(i % 7), GAP, i};
        operands[i] = (struct pair){3, 0, PAIRS + i};
        after[i] = before[i].value >= 3 ? before[i] : (struct pair){3, GAP, PAIRS + i};
    }
    memcpy(world->expected[TARGET], after, sizeof after);
    world_submit(world, TARGET, SHMWIN_PUT, 0, PAIRS, (void *)before, NULL);

    struct shmwin_step steps[] = {{.size = 2, .count = 1}, {.size = 4, .count = 1, .offset = 4}};
    struct shmwin_plan plan = {.steps = steps, .length = 2, .extent = sizeof(struct pair)};
    struct shmwin_cursor target, operand;
    shmwin_cursor_start(&target, &plan, world->bases[TARGET], PAIRS);
    shmwin_cursor_start(&operand, &plan, (uintptr_t)operands, PAIRS);
    struct shmwin_queue_work work = {SHMWIN_UPDATE, SHMWIN_MAXLOC, SHMWIN_I16_I32,    &target,
                                     &operand,      NULL,          (size_t)PAIRS * 6, false};
    shmwin_queue_submit(&world->queues[TARGET], &work);
}

static void pairs_stay_whole_and_keep_their_gaps(void **state)
{
    world_run(state, 2, update_gapped_pairs);
}

// Without a flush, the slots and the ring both go round many times.
static void flood(struct world *world)
{
    enum { MESSAGES = 3000, LONGEST = 250 };
    static uint64_t operand[LONGEST], results[MESSAGES], expected_results[MESSAGES];
    struct rng rng = {2};
    uint64_t *model = world->expected[TARGET];
    for (size_t message = 0; world->rank == ORIGIN && message < MESSAGES; message++) {
        size_t words = 1 + rng_below(&rng, message < MESSAGES / 2 ? 3 : LONGEST);
        size_t first = rng_below(&rng, 1000);
        for (size_t i = 0; i < words; i++)
            model[first + i] += operand[i] = rng_next(&rng);
        world_submit(world, TARGET, SHMWIN_UPDATE, first, words, operand, NULL);
        if (message % 4 == 0) {
            world_submit(world, TARGET, SHMWIN_GET, first, 1, NULL, &results[message]);
            expected_results[message] = model[first];
        }
    }
    shmwin_queue_flush(&world->stripes, NULL, true);
    assert_false(memcmp(results, expected_results, sizeof results));
}

static void a_full_lane_loses_nothing(void **state)
{
    world_run(state, 2, flood);
}

// The long ring goes round several times and changes hands, and an absent target's sums take
// several steps each.
static void sum_long_runs(struct world *world)
{
    static uint64_t operand[WORLD_WORDS];
    struct rng rng = {3};
    for (int round = 0; world->rank == ORIGIN && round < 40; round++) {
        int target = TARGET + (int)rng_below(&rng, 2);
        size_t first = rng_below(&rng, 1000), words = 1 + rng_below(&rng, WORLD_WORDS - first);
        for (size_t i = 0; i < words; i++)
            world->expected[target][first + i] += operand[i] = rng_next(&rng);
        world_submit(world, target, SHMWIN_UPDATE, first, words, operand, NULL);
        if (rng_below(&rng, 2))
            shmwin_queue_flush(&world->stripes, NULL, false);
    }
    shmwin_queue_flush(&world->stripes, NULL, false);
    assert_false(shmwin_outbox_has_pending());
}

static void long_sums_to_two_targets_add_up(void **state)
{
    world_run(state, 3, sum_long_runs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_PRESENCE(jobs_take_effect_in_order),
        IN_EVERY_PRESENCE(a_swap_writes_only_on_a_match),
        IN_EVERY_PRESENCE(pairs_stay_whole_and_keep_their_gaps),
        IN_EVERY_PRESENCE(a_full_lane_loses_nothing),
        IN_EVERY_PRESENCE(long_sums_to_two_targets_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
