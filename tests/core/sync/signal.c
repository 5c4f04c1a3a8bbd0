// The signals of post/start/complete/wait.
#include "tests/core/sync/crew.h"

#include "shmem/sync/signal.h"

// The members sit far apart in a larger window, so that their bits are in different words.
enum { MEMBERS = 5, SPREAD = 32, RANKS = (MEMBERS - 1) * SPREAD + 1, EPOCHS = 300 };

struct scene {
    void *mailboxes;
    int data[MEMBERS][MEMBERS]; // by target, then origin
};

static bool accesses(int epoch, int origin, int target)
{
    struct rng rng = {(uint64_t)((epoch * MEMBERS + origin) * MEMBERS + target)};
    return rng_below(&rng, 2);
}

// The counts wrap on the way.
static struct shmwin_signals view(const struct scene *scene, int member)
{
    struct shmwin_signals signals;
    shmwin_signals_init(&signals, scene->mailboxes, RANKS, member * SPREAD);
    signals.completions_due = UINT32_MAX - EPOCHS;
    struct shmwin_signal_box *own = (void *)(signals.boxes + (size_t)signals.rank * signals.stride);
    own->completions = signals.completions_due;
    return signals;
}

static void exchange_in_changing_groups(int rank, int size, void *context)
{
    struct scene *scene = context;
    struct shmwin_signals signals = view(scene, rank);
    bool parity[MEMBERS] = {0};
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        for (int origin = 0; origin < size; origin++) {
            scene->data[rank][origin] = epoch;
            if (accesses(epoch, origin, rank))
                shmwin_signal_post(&signals, origin * SPREAD);
        }
        for (int target = 0; target < size; target++) {
            if (!accesses(epoch, rank, target))
                continue;
            shmwin_signal_await_post(&signals, target * SPREAD, &parity[target]);
            assert_int_equal(scene->data[target][rank], epoch);
            scene->data[target][rank] = -epoch;
            shmwin_signal_complete(&signals, target * SPREAD);
        }
        shmwin_signal_await_completions(&signals);
        for (int origin = 0; origin < size; origin++)
            assert_true(scene->data[rank][origin] ==
                        (accesses(epoch, origin, rank) ? -epoch : epoch));
    }
}

static void accesses_fall_between_post_and_wait(void **state)
{
    struct scene *scene = shared_alloc(sizeof *scene);
    scene->mailboxes = shared_alloc(shmwin_signals_bytes(RANKS));
    crew_run(state, MEMBERS, exchange_in_changing_groups, scene);
    shared_free(scene->mailboxes, shmwin_signals_bytes(RANKS));
    shared_free(scene, sizeof *scene);
}

static void an_exposure_ends_with_its_last_completion(void **state)
{
    (void)state;
    void *mailboxes = shared_alloc(shmwin_signals_bytes(RANKS));
    struct shmwin_signals target, origin;
    shmwin_signals_init(&target, mailboxes, RANKS, RANKS - 1);
    assert_true(shmwin_signal_all_completed(&target));
    for (int rank = 0; rank < RANKS; rank++)
        shmwin_signal_post(&target, rank);
    for (int rank = 0; rank < RANKS; rank++) {
        assert_false(shmwin_signal_all_completed(&target));
        shmwin_signals_init(&origin, mailboxes, RANKS, rank);
        shmwin_signal_await_post(&origin, RANKS - 1, &(bool){false});
        shmwin_signal_complete(&origin, RANKS - 1);
    }
    assert_true(shmwin_signal_all_completed(&target));
    shared_free(mailboxes, shmwin_signals_bytes(RANKS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(accesses_fall_between_post_and_wait),
        cmocka_unit_test(an_exposure_ends_with_its_last_completion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
