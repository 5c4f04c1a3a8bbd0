// Random nested datatypes, different on each side of every call, against their type maps.
// usage: datatypes [SEED]
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/model/typemap.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"

enum { TRIALS = 120, IMAGE_BYTES = 2 * MOST_REACH };

static const struct subject {
    MPI_Datatype type;
    MPI_Op op;
} subjects[] = {
    {MPI_UINT8_T, MPI_SUM},
    {MPI_SHORT, MPI_MAX},
    {MPI_INT, MPI_SUM},
    {MPI_FLOAT, MPI_MIN},
    {MPI_DOUBLE, MPI_SUM},
    {MPI_UINT64_T, MPI_BXOR},
    {MPI_C_DOUBLE_COMPLEX, MPI_PROD},
    {MPI_LONG_DOUBLE, MPI_SUM},
    {MPI_SHORT_INT, MPI_MAXLOC},
    {MPI_DOUBLE_INT, MPI_MINLOC},
    {MPI_2INT, MPI_MAXLOC},
    {MPI_LONG_DOUBLE_INT, MPI_MAXLOC},
};

// Every rank draws the same trial, so what it expects of its target it expects of its own memory.
struct trial {
    const struct element *element;
    enum call call;
    enum mode mode;
    MPI_Op op;
    struct typemap origin, target, result;
    MPI_Aint disp;
};

// The buffers of the origin and the result start in the middle of their images.
static char origin[IMAGE_BYTES], result[IMAGE_BYTES], expected_result[IMAGE_BYTES];
static char expected_target[IMAGE_BYTES];
static struct rng rng = {1};

static bool one_in(size_t chances)
{
    return rng_below(&rng, chances) == 0;
}

// The side that receives may be longer than the data. An operation that both sends and fetches
// updates its whole target.
static void draw_types(struct trial *trial)
{
    const struct call_traits *traits = &calls[trial->call];
    struct typemap_wish wish = {.element = trial->element};
    if (!traits->fetches && one_in(3)) {
        wish.may_overlap = true;
        trial->origin = typemap_draw(wish, &rng);
        wish = (struct typemap_wish){trial->element, trial->origin.length, .with_spare = one_in(2)};
        trial->target = typemap_draw(wish, &rng);
    } else {
        wish.may_overlap = !traits->sends;
        trial->target = typemap_draw(wish, &rng);
        wish = (struct typemap_wish){trial->element, trial->target.length, .may_overlap = true};
        trial->origin = typemap_draw(wish, &rng);
    }
    wish = (struct typemap_wish){trial->element, trial->target.length, .with_spare = one_in(4)};
    trial->result = typemap_draw(wish, &rng);
}

// Often against one end of the window, where a range check that is a byte off shows.
static MPI_Aint draw_disp(const struct typemap *target)
{
    MPI_Aint least = target->low < 0 ? -target->low : 0, most = IMAGE_BYTES - target->high;
    if (one_in(2))
        return one_in(2) ? least : most;
    return least + (MPI_Aint)rng_below(&rng, (size_t)(most - least + 1));
}

static struct trial draw_trial(void)
{
    const struct subject *subject = &subjects[rng_below(&rng, SHMWIN_COUNT_OF(subjects))];
    struct trial trial = {.element = element_of(subject->type), .op = MPI_REPLACE};
    trial.call = (enum call)rng_below(&rng, FETCH_AND_OP);
    do
        trial.mode = (enum mode)rng_below(&rng, MODE_COUNT);
    while (calls[trial.call].has_request && !mode_is_passive(trial.mode));
    if (calls[trial.call].takes_op && !one_in(4))
        trial.op = calls[trial.call].fetches && one_in(5) ? MPI_NO_OP : subject->op;
    draw_types(&trial);
    trial.disp = draw_disp(&trial.target);
    return trial;
}

static void randomize(const struct element *element, const struct typemap *map, char *base)
{
    for (int i = 0; i < map->length; i++)
        element_randomize(element, base + map->offsets[i], &rng);
}

static void predict(const struct trial *trial)
{
    char *target = expected_target + trial->disp;
    for (int i = 0; calls[trial->call].fetches && i < trial->target.length; i++)
        element_apply(trial->element, MPI_REPLACE,
                      expected_result + MOST_REACH + trial->result.offsets[i],
                      target + trial->target.offsets[i]);
    for (int i = 0; calls[trial->call].sends && i < trial->origin.length; i++)
        element_apply(trial->element, trial->op, target + trial->target.offsets[i],
                      origin + MOST_REACH + trial->origin.offsets[i]);
}

static void issue(const struct window *window, struct trial *trial)
{
    struct access access = {
        .call = trial->call,
        .op = trial->op,
        .origin = {origin + MOST_REACH, trial->origin.count, trial->origin.type},
        .result = {result + MOST_REACH, trial->result.count, trial->result.type},
        .rank = world.next,
        .disp = window_at(window, world.next, (size_t)trial->disp),
        .count = trial->target.count,
        .type = trial->target.type,
    };
    ring_begin(window, trial->mode);
    CHECK_CLASS(access_issue(&access, window->win), MPI_SUCCESS);
    typemap_free_type(&trial->origin);
    typemap_free_type(&trial->target);
    typemap_free_type(&trial->result);
    ring_end(window, trial->mode);
}

static void normalize(const struct element *element, const struct typemap *map, char *actual,
                      const char *expected)
{
    for (int i = 0; i < map->length; i++)
        element_normalize(element, actual + map->offsets[i], expected + map->offsets[i]);
}

static void run_trial(const struct window *window, int number)
{
    struct trial trial = draw_trial();
    char *own = window->base;
    check_detail("trial %d: %s of %d x %s", number, calls[trial.call].name, trial.target.length,
                 trial.element->name);
    memset(origin, 0x11, IMAGE_BYTES);
    memset(expected_target, 0x22, IMAGE_BYTES);
    memset(result, 0x33, IMAGE_BYTES);
    memset(expected_result, 0x33, IMAGE_BYTES);
    randomize(trial.element, &trial.origin, origin + MOST_REACH);
    randomize(trial.element, &trial.target, expected_target + trial.disp);
    memcpy(own, expected_target, IMAGE_BYTES);

    predict(&trial);
    issue(window, &trial);

    normalize(trial.element, &trial.target, own + trial.disp, expected_target + trial.disp);
    normalize(trial.element, &trial.result, result + MOST_REACH, expected_result + MOST_REACH);
    CHECK_BYTES(own, expected_target, IMAGE_BYTES);
    CHECK_BYTES(result, expected_result, IMAGE_BYTES);
    typemap_free(&trial.origin);
    typemap_free(&trial.target);
    typemap_free(&trial.result);
}

static void random_types_follow_their_maps(const struct kind *kind)
{
    struct window window = window_open(kind, IMAGE_BYTES);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    for (int number = 0; number < TRIALS; number++)
        run_trial(&window, number);
    window_close(&window);
}

// More types than the cache of plans holds stay alive and are used again, on both sides of one
// call.
static void many_live_types_keep_their_layouts(void)
{
    enum { TYPES = 5000, BLOCKS = 40, SLOTS = 4 * BLOCKS };
    static int places[TYPES][BLOCKS];
    static MPI_Datatype types[TYPES];
    for (int type = 0; type < TYPES; type++) {
        for (int i = 0; i < BLOCKS; i++)
            places[type][i] = 4 * i + (int)rng_below(&rng, 3);
        MPI_Type_create_indexed_block(BLOCKS, 1, places[type], MPI_INT, &types[type]);
        MPI_Type_commit(&types[type]);
    }
    struct window window = window_open(kind_named("create_by_rank"), SLOTS * sizeof(int));
    for (int i = 0; i < SLOTS; i++)
        ((int *)window.base)[i] = i + 1;

    ring_begin(&window, BY_SHARED_LOCK);
    for (int round = 0; round < 2 * TYPES; round++) {
        int from = round % TYPES, to = round % 3 ? (int)rng_below(&rng, TYPES) : from;
        int got[SLOTS] = {0}, expected[SLOTS] = {0};
        MPI_Get(got, 1, types[to], world.next, window_at(&window, world.next, 0), 1, types[from],
                window.win);
        MPI_Win_flush_local(world.next, window.win);
        for (int i = 0; i < BLOCKS; i++)
            expected[places[to][i]] = places[from][i] + 1;
        CHECK_BYTES(got, expected, sizeof got);
    }
    ring_end(&window, BY_SHARED_LOCK);
    window_close(&window);
    for (int type = 0; type < TYPES; type++)
        MPI_Type_free(&types[type]);
}

static int count_deletion(MPI_Datatype type, int key, void *value, void *deletions)
{
    (void)type, (void)key, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

// The cache of plans may hold on to a type, but only until a window is freed.
static void freed_types_are_not_kept_alive(void)
{
    enum { BLOCKS = 40 };
    int places[BLOCKS], got[BLOCKS], key, deletions = 0;
    for (int i = 0; i < BLOCKS; i++)
        places[i] = 4 * i + (int)rng_below(&rng, 3);
    MPI_Datatype type;
    MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, count_deletion, &key, &deletions);
    MPI_Type_set_attr(type, key, NULL);

    struct window window = window_open(kind_named("allocate"), 4 * sizeof got);
    ring_begin(&window, BY_FENCE);
    MPI_Get(got, BLOCKS, MPI_INT, world.next, 0, 1, type, window.win);
    MPI_Type_free(&type);
    ring_end(&window, BY_FENCE);
    window_close(&window);
    CHECK_EQUAL(deletions, 1);
    MPI_Type_free_keyval(&key);
}

// Open MPI flags this type as having no gaps, although its extent is not its size.
static void empty_member_widens_the_extent(const struct kind *kind)
{
    enum { STRIDE = 6, COUNT = 3 };
    MPI_Datatype nothing, spacer, type;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_create_resized(nothing, 0, STRIDE * sizeof(int), &spacer);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 0}, (MPI_Datatype[]){MPI_INT, spacer},
                           &type);
    MPI_Type_commit(&type);
    const int sent[COUNT] = {1, 2, 3},
              expected[STRIDE * COUNT] = {1, [STRIDE] = 2, [2 * STRIDE] = 3};
    int got[STRIDE * COUNT] = {0};

    struct window window = window_open(kind, sizeof expected);
    MPI_Aint disp = window_at(&window, world.next, 0);
    MPI_Win_fence(0, window.win);
    MPI_Put(sent, COUNT, MPI_INT, world.next, disp, COUNT, type, window.win);
    MPI_Win_fence(0, window.win);
    MPI_Get(got, COUNT, type, world.next, disp, COUNT, type, window.win);
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(window.base, expected, sizeof expected);
    CHECK_BYTES(got, expected, sizeof expected);
    window_close(&window);
    MPI_Type_free(&type);
    MPI_Type_free(&spacer);
    MPI_Type_free(&nothing);
}

// One run of bytes, but not an array of the C struct.
static void pairs_may_be_packed(const struct kind *kind)
{
    struct __attribute__((packed)) pair {
        double value;
        int index;
    };
    const struct pair old[] = {{1, 5}, {2, 5}, {3, 5}}, sent[] = {{2, 6}, {2, 4}, {2, 3}};
    const struct pair expected[] = {{2, 6}, {2, 4}, {3, 5}};
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_DOUBLE_INT, 0, sizeof *old, &type);
    MPI_Type_commit(&type);
    struct window window = window_open(kind, sizeof old);
    memcpy(window.base, old, sizeof old);
    ring_begin(&window, BY_FENCE);
    MPI_Accumulate(sent, 3, type, world.next, window_at(&window, world.next, 0), 3, type,
                   MPI_MAXLOC, window.win);
    ring_end(&window, BY_FENCE);
    CHECK_BYTES(window.base, expected, sizeof expected);
    window_close(&window);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rng.state = strtoull(argv[1], NULL, 0);
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(random_types_follow_their_maps);
    RUN(many_live_types_keep_their_layouts);
    RUN(freed_types_are_not_kept_alive);
    RUN_ON_KINDS(empty_member_widens_the_extent);
    RUN_ON_KINDS(pairs_may_be_packed);
    return suite_finish();
}
