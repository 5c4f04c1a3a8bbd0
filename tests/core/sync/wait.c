// The wait routine: progress, sleep and wake-up.
#include "tests/core/sync/crew.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shmem/sync/wait.h"

enum { SLEEPS = 5, SECOND_NS = 1000 * 1000 * 1000 };

static _Thread_local unsigned progress_calls;

static bool count_progress(void)
{
    progress_calls++;
    return false;
}

// A yield does not count: the kernel calls that switch involuntary.
static long sleeps_so_far(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_nvcsw;
}

// Nobody rings, so only the timeout can end a sleep.
static void wait_for_some_sleeps(struct shmwin_waiter *waiter, struct shmwin_bell *bell)
{
    for (long enough = sleeps_so_far() + SLEEPS; sleeps_so_far() < enough;)
        shmwin_wait(waiter, bell);
}

static void a_long_wait_sleeps_and_keeps_progress_going(void **state)
{
    (void)state;
    struct shmwin_bell *bells[] = {NULL, &(struct shmwin_bell){0}};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(bells); i++) {
        struct shmwin_waiter waiter = {0};
        wait_for_some_sleeps(&waiter, bells[i]);
        progress_calls = 0;
        wait_for_some_sleeps(&waiter, bells[i]);
        assert_true(progress_calls > 0);
    }
}

// While it is set, time passes only when it is read, so that the core seems to be ours alone.
static uint64_t quiet_ns;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!quiet_ns)
        return (int)syscall(SYS_clock_gettime, clock, now);
    quiet_ns += 2000;
    *now = (struct timespec){(time_t)(quiet_ns / SECOND_NS), (long)(quiet_ns % SECOND_NS)};
    return 0;
}

// The next yield seems to take this long.
static uint64_t yield_ns;

int sched_yield(void)
{
    if (yield_ns) {
        quiet_ns += yield_ns;
        yield_ns = 0;
    }
    return (int)syscall(SYS_sched_yield);
}

static bool grows_sleepy_on_a_quiet_core(bool host_tells)
{
    struct shmwin_waiter waiter = {0};
    shmwin_wait_set_progress(count_progress, host_tells);
    quiet_ns = shmwin_now_ns() + SECOND_NS; // by when earlier strangers are forgotten
    for (uint64_t end = quiet_ns + SECOND_NS / 80; quiet_ns < end && !waiter.is_sleepy;)
        shmwin_wait(&waiter, NULL);
    quiet_ns = 0;
    shmwin_wait_set_progress(count_progress, true);
    return waiter.is_sleepy;
}

// Sleeping would hold up messages whose arrival the host does not report.
static void a_wait_stays_awake_for_a_host_that_cannot_tell(void **state)
{
    (void)state;
    assert_false(grows_sleepy_on_a_quiet_core(false));
    assert_true(grows_sleepy_on_a_quiet_core(true));
}

static long sleeps_after_one_slow_yield(uint64_t took_ns)
{
    struct shmwin_waiter waiter = {0};
    shmwin_wait_set_progress(count_progress, false);
    quiet_ns = shmwin_now_ns() + SECOND_NS;
    for (uint64_t end = quiet_ns + SECOND_NS / 500; quiet_ns < end;)
        shmwin_wait(&waiter, NULL);
    yield_ns = took_ns;
    long sleeps = 0;
    for (int step = 0; step < 2000; step++) {
        shmwin_wait(&waiter, NULL);
        sleeps += waiter.is_sleepy;
    }
    quiet_ns = 0;
    shmwin_wait_set_progress(count_progress, true);
    return sleeps;
}

// A daemon that runs once, briefly or for a whole time slice, makes no crowd.
static void it_also_stays_awake_after_an_interruption(void **state)
{
    (void)state;
    assert_in_range(sleeps_after_one_slow_yield(SECOND_NS / 50000), 0, 2);
    assert_in_range(sleeps_after_one_slow_yield(SECOND_NS / 200), 0, 2);
}

static void a_short_wait_makes_progress(void **state)
{
    (void)state;
    for (int competing = 0; competing < 2; competing++) {
        struct shmwin_waiter waiter = {.competing = competing};
        progress_calls = 0;
        for (int step = 0; step < 100; step++)
            shmwin_wait(&waiter, NULL);
        assert_true(progress_calls > 0);
    }
}

static void a_quiet_wait_makes_none(void **state)
{
    (void)state;
    progress_calls = 0;
    wait_for_some_sleeps(&(struct shmwin_waiter){.quiet = true}, NULL);
    assert_int_equal(progress_calls, 0);
}

static void every_poll_makes_progress(void **state)
{
    (void)state;
    progress_calls = 0;
    for (int poll = 0; poll < 200; poll++)
        shmwin_wait_poll();
    assert_int_equal(progress_calls, 200);
}

static void a_bell_without_sleepers_is_not_written(void **state)
{
    (void)state;
    struct shmwin_bell bell = {0};
    shmwin_bell_ring(&bell);
    assert_int_equal(bell.rings, 0);
}

struct scene {
    struct shmwin_bell bell;
    _Atomic int armed, ready;
};

// The sleepers arm the bell through the wait routine, but then sleep without its timeout.
static void sleep_until_rung(int rank, int size, void *context)
{
    struct scene *scene = context;
    if (rank == 0) {
        AWAIT(scene->armed == size - 1);
        usleep(20000);
        scene->ready = 1;
        shmwin_bell_ring(&scene->bell);
        return;
    }
    struct shmwin_waiter waiter = {0};
    while (!waiter.armed)
        shmwin_wait(&waiter, &scene->bell);
    scene->armed++;
    while (!scene->ready)
        syscall(SYS_futex, &scene->bell.rings, FUTEX_WAIT, waiter.armed_rings, NULL, NULL, 0);
}

static void one_ring_wakes_all_sleepers(void **state)
{
    static const uint32_t counts[] = {0, UINT32_MAX - 1};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(counts); i++) {
        struct scene *scene = shared_alloc(sizeof *scene);
        scene->bell.rings = counts[i];
        crew_run(state, 4, sleep_until_rung, scene);
        assert_int_equal(scene->bell.rings, (uint32_t)(counts[i] + 2));
        shared_free(scene, sizeof *scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_wait_makes_progress),
        cmocka_unit_test(a_long_wait_sleeps_and_keeps_progress_going),
        cmocka_unit_test(a_wait_stays_awake_for_a_host_that_cannot_tell),
        cmocka_unit_test(it_also_stays_awake_after_an_interruption),
        cmocka_unit_test(a_quiet_wait_makes_none),
        cmocka_unit_test(every_poll_makes_progress),
        cmocka_unit_test(a_bell_without_sleepers_is_not_written),
        BOTH_WAYS(one_ring_wakes_all_sleepers),
    };
    shmwin_wait_set_progress(count_progress, true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
