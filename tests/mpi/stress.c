// Random rounds of every call in every mode of synchronisation, on every kind of window. All ranks
// draw every rank's operations from one seed, so each has a model of the whole window.
// usage: stress SECONDS [SEED]
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

// A rank's memory is a row of cells: a common one that all ranks add to, then a slice for each
// origin. Slices change hands in every round. The word after them counts exclusive locks.
enum { CELL = 700, SLICE_CELLS = 3, MOST_RANKS = 16, MOST_STEPS = 12, ROUNDS = 16 };

enum round_mode { FENCED, GROUPED, ALL_LOCKED, LOCKED_BY_TARGET, ROUND_MODES };

// What has touched a cell since the last flush. Only accumulates may follow each other.
enum use { UNUSED, ACCUMULATED, COPIED };

struct step {
    uint64_t sent[CELL], got[CELL], expected[CELL], compare;
    int fetched;
};

static struct {
    struct window window;
    uint64_t *model; // of every rank's memory
    int words;       // on one rank
    enum round_mode mode;
    int shift;                                 // of the slices
    bool visits[MOST_RANKS][MOST_RANKS];       // by origin, then target
    struct step steps[MOST_RANKS][MOST_STEPS]; // this rank's, by target
} run;

static struct rng rng = {1};
static int64_t operations_done;

// For Open MPI's network components: accumulates are of one word, and their order is not relied on.
static bool is_gentle;

static int below(int bound)
{
    return (int)rng_below(&rng, (size_t)bound);
}

static uint64_t *model_of(int rank)
{
    return run.model + (size_t)rank * (size_t)run.words;
}

static bool round_is_passive(void)
{
    return run.mode >= ALL_LOCKED;
}

static uint64_t apply(MPI_Op op, uint64_t old, uint64_t sent)
{
    if (op == MPI_SUM || op == MPI_PROD)
        return op == MPI_SUM ? old + sent : old * sent;
    if (op == MPI_BXOR || op == MPI_MAX)
        return op == MPI_BXOR ? old ^ sent : old > sent ? old : sent;
    return op == MPI_REPLACE ? sent : old;
}

struct plan {
    enum call call;
    MPI_Op op;
    int cell, first, count, stride;
};

static struct plan draw_plan(int origin)
{
    enum { OPS = 6 };
    static const MPI_Op ops[OPS] = {MPI_SUM, MPI_PROD, MPI_BXOR, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    struct plan plan = {.op = MPI_NO_OP, .count = 1, .stride = 1};
    do
        plan.call = (enum call)below(CALL_COUNT);
    while (calls[plan.call].has_request && !round_is_passive());
    const struct call_traits *traits = &calls[plan.call];
    if (traits->sends)
        plan.op = traits->takes_op ? ops[below(OPS - !traits->fetches)] : MPI_REPLACE;
    plan.cell = 1 + (origin + run.shift) % world.size * SLICE_CELLS + below(SLICE_CELLS);
    if (traits->takes_op && below(3) == 0) {
        plan.cell = 0;
        plan.op = MPI_SUM;
    }
    plan.first = below(2) ? below(8) : below(CELL);
    if (!traits->is_single && !(is_gentle && traits->takes_op) && below(3)) {
        plan.stride = below(2) ? 1 : 1 + below(4);
        plan.count = 1 + below((CELL - 1 - plan.first) / plan.stride + 1);
    }
    return plan;
}

static void predict(const struct plan *plan, int target, struct step *step)
{
    uint64_t *word = model_of(target) + (size_t)plan->cell * CELL + plan->first;
    // What an update of the common cell fetches depends on the race.
    step->fetched = calls[plan->call].fetches && plan->cell > 0 ? plan->count : 0;
    step->compare = *word + (uint64_t)below(2);
    bool applies = plan->call != COMPARE_AND_SWAP || step->compare == *word;
    for (int i = 0; i < plan->count; i++, word += plan->stride) {
        step->sent[i] = rng_next(&rng);
        step->expected[i] = *word;
        if (applies)
            *word = apply(plan->op, *word, step->sent[i]);
    }
}

static void issue(const struct plan *plan, int target, struct step *step)
{
    struct access access =
        access_of(plan->call, step->sent, step->got, plan->count, MPI_UINT64_T, target,
                  word_at(&run.window, target, plan->cell * CELL + plan->first));
    access.op = plan->op;
    access.compare = &step->compare;
    if (plan->stride > 1) {
        MPI_Type_vector(plan->count, 1, plan->stride, MPI_UINT64_T, &access.type);
        MPI_Type_commit(&access.type);
        access.count = 1;
    }
    access_issue(&access, run.window.win);
    if (plan->stride > 1)
        MPI_Type_free(&access.type);
    operations_done++;
}

static void take_steps(int origin, int target)
{
    static struct step of_another_rank;
    enum use uses[SLICE_CELLS] = {UNUSED};
    bool is_own = origin == world.rank;
    for (int i = below(MOST_STEPS + 1) - 1; i >= 0; i--) {
        struct plan plan = draw_plan(origin);
        bool accumulates = calls[plan.call].takes_op || calls[plan.call].is_single;
        enum use use = accumulates && !is_gentle ? ACCUMULATED : COPIED,
                 *before = &uses[plan.cell % SLICE_CELLS];
        if (plan.cell > 0 && *before != UNUSED && (*before == COPIED || use == COPIED)) {
            if (!round_is_passive())
                continue;
            if (is_own)
                i % 2 ? MPI_Win_flush(target, run.window.win) : MPI_Win_flush_all(run.window.win);
            memset(uses, 0, sizeof uses);
        }
        if (plan.cell > 0)
            *before = use;
        struct step *step = is_own ? &run.steps[target][i] : &of_another_rank;
        predict(&plan, target, step);
        if (is_own)
            issue(&plan, target, step);
    }
}

static void visit(int origin, int target)
{
    bool locks = run.mode == LOCKED_BY_TARGET, is_own = origin == world.rank;
    enum mode lock = locks && below(2) ? BY_EXCLUSIVE_LOCK : BY_SHARED_LOCK;
    if (locks && is_own)
        lock_in_mode(&run.window, lock, target, 0);
    if (lock == BY_EXCLUSIVE_LOCK) {
        int counter = run.words - 1;
        model_of(target)[counter]++;
        if (is_own)
            word_write(&run.window, target, counter, word_read(&run.window, target, counter) + 1);
    }
    take_steps(origin, target);
    if (locks && is_own)
        unlock_in_mode(&run.window, lock, target);
}

static void open_groups(void)
{
    int origins[MOST_RANKS], targets[MOST_RANKS], origin_count = 0, target_count = 0;
    for (int rank = 0; rank < world.size; rank++) {
        if (run.visits[rank][world.rank])
            origins[origin_count++] = rank;
        if (run.visits[world.rank][rank])
            targets[target_count++] = rank;
    }
    post_to(origin_count, origins, 0, run.window.win);
    start_on(target_count, targets, 0, run.window.win);
}

static void begin_round(void)
{
    run.mode = (enum round_mode)below(ROUND_MODES);
    run.shift = below(world.size);
    for (int origin = 0; origin < world.size; origin++) {
        for (int target = 0; target < world.size; target++)
            run.visits[origin][target] = below(3);
        int index = below(run.words - 1);
        model_of(origin)[index] = rng_next(&rng);
        if (origin == world.rank)
            own_words(&run.window)[index] = (int64_t)model_of(origin)[index];
    }
    if (run.mode == FENCED)
        MPI_Win_fence(below(2) ? MPI_MODE_NOPRECEDE : 0, run.window.win);
    else if (run.mode == GROUPED)
        open_groups();
    else
        window_settle(&run.window);
    if (run.mode == ALL_LOCKED)
        MPI_Win_lock_all(0, run.window.win);
}

static void end_round(void)
{
    if (run.mode == FENCED) {
        MPI_Win_fence(below(2) ? MPI_MODE_NOSUCCEED : 0, run.window.win);
    } else if (run.mode == GROUPED) {
        MPI_Win_complete(run.window.win);
        MPI_Win_wait(run.window.win);
    } else {
        if (run.mode == ALL_LOCKED)
            MPI_Win_unlock_all(run.window.win);
        window_settle(&run.window);
    }
    for (int target = 0; target < world.size; target++)
        for (struct step *step = run.steps[target]; step < run.steps[target] + MOST_STEPS; step++) {
            CHECK_BYTES(step->got, step->expected, (size_t)step->fetched * WORD);
            step->fetched = 0;
        }
    CHECK_BYTES(run.window.base, model_of(world.rank), (size_t)run.words * WORD);
}

static void random_rounds(const struct kind *kind)
{
    run.words = (1 + world.size * SLICE_CELLS) * CELL + 1;
    run.window = words_open(kind, run.words);
    run.model = check_calloc((size_t)world.size, (size_t)run.words * WORD);
    uint64_t seed = rng.state;
    for (int round = 0; round < ROUNDS; round++) {
        begin_round();
        check_detail("seed %" PRIu64 ", round %d, mode %d", seed, round, run.mode);
        for (int target = 0; target < world.size; target++)
            for (int origin = 0; origin < world.size; origin++)
                if (run.visits[origin][target])
                    visit(origin, target);
        end_round();
    }
    free(run.model);
    window_close(&run.window);
}

int main(int argc, char **argv)
{
    CHECK_THAT(argc > 1, "usage: stress SECONDS [SEED]");
    if (argc > 2)
        rng.state = strtoull(argv[2], NULL, 0);
    is_gentle = getenv("SHMWIN_TEST_GENTLE");
    suite_start(MPI_THREAD_SINGLE);
    CHECK(world.size <= MOST_RANKS);
    double deadline = MPI_Wtime() + strtod(argv[1], NULL);
    do
        RUN_ON_KINDS(random_rounds);
    while (all_go_on(deadline));
    operations_done = sum_of_all(operations_done);
    if (world.rank == 0)
        printf("%" PRId64 " operations matched the model\n", operations_done);
    return suite_finish();
}
