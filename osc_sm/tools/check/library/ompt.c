// The order that LLVM's OpenMP gives, from the callbacks of the OpenMP standard's tool interface.
// GCC has no header for that interface, so the little that is used of it is declared here.
#include "osc_sm/tools/check/library/library.h"

#include <stdlib.h>
#include <unistd.h>

enum event {
    PARALLEL_BEGIN = 3,
    PARALLEL_END = 4,
    TASK_CREATE = 5,
    TASK_SCHEDULE = 6,
    IMPLICIT_TASK = 7,
    MUTEX_RELEASED = 17,
    DEPENDENCES = 18,
    SYNC_REGION = 23,
    MUTEX_ACQUIRED = 27,
};
enum { SCOPE_BEGIN = 1, INITIAL_TASK = 1, TASKWAIT = 5, TASKGROUP = 6, REDUCTION = 7 };
enum { DEPENDS_ON_SOURCE = 5, DEPENDS_ON_SINK = 6, TASK_DETACHES = 4, CALLED_ALWAYS = 5 };
enum { MOST_HELD = 64, MOST_TURNS = 20000, TURN_MICROSECONDS = 50 };

// What the runtime keeps for us with each region and task. That of an implicit task counts its
// barriers, above the bits of enum mark.
typedef uint64_t slot;
enum mark { IS_EXPLICIT = 1, DEPENDS = 2, IS_WORKER = 4, ONE_BARRIER = 8 };

// Regions share these words, which can only give them more order.
static char region_start, barriers[2], finished_tasks;

static void begin_region(void)
{
    shmwin_check_runtime.has_threads = true;
    shmwin_signal(&region_start, SHMWIN_RELEASE);
}

static void end_region(void)
{
    shmwin_signal(&barriers[0], SHMWIN_ACQUIRE);
    shmwin_signal(&barriers[1], SHMWIN_ACQUIRE);
    shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
}

static void on_implicit_task(int endpoint, slot *region, slot *task, unsigned threads,
                             unsigned index, int flags)
{
    (void)region, (void)threads;
    if (flags & INITIAL_TASK)
        return;
    if (endpoint == SCOPE_BEGIN) {
        *task = index ? IS_WORKER : 0;
        if (index)
            shmwin_begin_own_clock();
        shmwin_signal(&region_start, SHMWIN_ACQUIRE);
    } else if (*task & IS_WORKER) {
        shmwin_end_own_clock();
    }
}

static void on_sync_region(int kind, int endpoint, slot *region, slot *task)
{
    // A worker hears of a region's end only when it wakes for the next, which may be under way.
    if (!region && endpoint != SCOPE_BEGIN)
        return;
    bool is_barrier = kind != TASKWAIT && kind != TASKGROUP && kind != REDUCTION;
    const char *barrier = &barriers[task ? *task / ONE_BARRIER % 2 : 0];
    if (is_barrier)
        shmwin_signal(barrier, endpoint == SCOPE_BEGIN ? SHMWIN_RELEASE : SHMWIN_ACQUIRE);
    if (endpoint == SCOPE_BEGIN)
        return;
    shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
    if (is_barrier && task)
        *task += ONE_BARRIER;
}

static void on_task_create(slot *parent, const void *frame, slot *task, int flags, int depends)
{
    (void)parent, (void)frame, (void)flags;
    *task = IS_EXPLICIT | (depends ? DEPENDS : 0);
    shmwin_signal(task, SHMWIN_RELEASE);
}

// An untied task may go on in another thread, so the task that pauses releases its own word too.
static void on_task_schedule(slot *prior, int status, slot *next)
{
    if (status == TASK_DETACHES)
        shmwin_merge_threads();
    if (prior && *prior & IS_EXPLICIT) {
        shmwin_signal(prior, SHMWIN_RELEASE);
        shmwin_signal(&finished_tasks, SHMWIN_RELEASE);
    }
    if (next && *next & IS_EXPLICIT)
        shmwin_signal(next, SHMWIN_ACQUIRE);
    if (!next || *next & DEPENDS) // there is no next one after a taskwait with dependences
        shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
}

struct dependence {
    slot variable;
    int type;
};

static void on_dependences(slot *task, const struct dependence *dependences, int count)
{
    (void)task;
    if (count > 0 &&
        (dependences->type == DEPENDS_ON_SOURCE || dependences->type == DEPENDS_ON_SINK))
        shmwin_merge_threads();
}

// The runtime tells of a release only afterwards, when the next holder may be running already. So
// each holder enters its mutex here until it has told us, and the next one waits for that.
static _Atomic uint64_t held[MOST_HELD];

static void on_mutex_acquired(int kind, uint64_t mutex)
{
    (void)kind;
    for (size_t i = 0; i < MOST_HELD; i++)
        for (int turn = 0; held[i] == mutex && turn < MOST_TURNS; turn++)
            usleep(TURN_MICROSECONDS);
    shmwin_signal((void *)mutex, SHMWIN_ACQUIRE);
    for (size_t i = 0; i < MOST_HELD; i++)
        if (atomic_compare_exchange_strong(&held[i], &(uint64_t){0}, mutex))
            return;
    shmwin_merge_threads();
}

static void on_mutex_released(int kind, uint64_t mutex)
{
    (void)kind;
    shmwin_signal((void *)mutex, SHMWIN_RELEASE);
    for (size_t i = 0; i < MOST_HELD; i++)
        if (held[i] == mutex && atomic_compare_exchange_strong(&held[i], &(uint64_t){mutex}, 0))
            return;
}

typedef void any_function(void);

static int initialize(any_function *(*look_up)(const char *name))
{
    static const struct {
        enum event event;
        any_function *callback;
    } callbacks[] = {
        {PARALLEL_BEGIN, begin_region},
        {PARALLEL_END, end_region},
        {IMPLICIT_TASK, (any_function *)on_implicit_task},
        {SYNC_REGION, (any_function *)on_sync_region},
        {TASK_CREATE, (any_function *)on_task_create},
        {TASK_SCHEDULE, (any_function *)on_task_schedule},
        {DEPENDENCES, (any_function *)on_dependences},
        {MUTEX_ACQUIRED, (any_function *)on_mutex_acquired},
        {MUTEX_RELEASED, (any_function *)on_mutex_released},
    };
    int (*set)(enum event, any_function *) = (__typeof__(set))look_up("ompt_set_callback");
    for (size_t i = 0; i < SHMWIN_COUNT_OF(callbacks); i++)
        if (set(callbacks[i].event, callbacks[i].callback) < CALLED_ALWAYS)
            shmwin_merge_threads();
    return true;
}

static void finalize(void)
{
}

struct tool {
    __typeof__(&initialize) initialize;
    any_function *finalize;
    slot data;
};

// The runtime calls this as it starts. NULL leaves the interface to another tool.
DEFINE(struct tool *, ompt_start_tool, void)
{
    static struct tool tool = {initialize, finalize, 0};
    return shmwin_check_runtime.is_instrumented && getenv(SHMWIN_CHECK_VARIABLE) ? &tool : NULL;
}
