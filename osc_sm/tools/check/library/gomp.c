// The order that GCC's OpenMP gives, from the calls that the compiler makes to libgomp. Each event
// releases or acquires the address of a byte that stands for it. Where several events share one,
// the threads get more order than they have, which can only hide a race.
#include "osc_sm/tools/check/library/library.h"
#include "osc_sm/tools/check/library/wrapped.h"

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);

// Lives on the stack of the thread that has begun it.
struct region {
    body_function *body;
    void *data;
    const struct shmwin_thread *master;
    char start, end, barriers[2], ordered;
};

// A thread may reach the next barrier before another has left this one, so they take turns.
static FAST_THREAD_LOCAL struct membership {
    struct region *region;
    unsigned barriers;
} member;

static FAST_THREAD_LOCAL bool has_been_worker;

static struct region unseen_region; // that uninstrumented code has begun
static char finished_tasks, critical, atomic;

static struct region *current_region(void)
{
    return member.region ? member.region : &unseen_region;
}

static void run_region(void *argument)
{
    struct region *region = argument;
    struct membership outer = member;
    bool is_worker = region->master != &shmwin_thread;
    member = (struct membership){region, 0};
    has_been_worker |= is_worker;
    if (is_worker)
        shmwin_begin_own_clock();
    shmwin_signal(&region->start, SHMWIN_ACQUIRE);
    region->body(region->data);
    shmwin_signal(&region->end, SHMWIN_RELEASE);
    if (is_worker)
        shmwin_end_own_clock();
    member = outer;
}

static void begin_region(struct region *region, body_function *body, void *data)
{
    *region = (struct region){.body = body, .data = data, .master = &shmwin_thread};
    shmwin_check_runtime.has_threads = true;
    shmwin_signal(&region->start, SHMWIN_RELEASE);
}

static void end_region(struct region *region)
{
    shmwin_signal(&region->end, SHMWIN_ACQUIRE);
    shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
}

#define PARALLEL(name, arguments, ...) \
    DEFINE(void, __wrap_##name, body_function *body, void *data, unsigned threads, __VA_ARGS__) \
    { \
        struct region region; \
        begin_region(&region, body, data); \
        REAL(name)(run_region, &region, threads, UNPACK arguments); \
        end_region(&region); \
    }
#define UNPACK(...) __VA_ARGS__
#define CHUNKED_LOOP(name) \
    PARALLEL(name, (first, end, step, chunk, flags), long first, long end, long step, long chunk, \
             unsigned flags)
#define RUNTIME_LOOP(name) \
    PARALLEL(name, (first, end, step, flags), long first, long end, long step, unsigned flags)
PARALLEL(GOMP_parallel, (flags), unsigned flags)
PARALLEL(GOMP_parallel_sections, (count, flags), unsigned count, unsigned flags)
SHMWIN_GOMP_CHUNKED_LOOPS(CHUNKED_LOOP)
SHMWIN_GOMP_RUNTIME_LOOPS(RUNTIME_LOOP)

static const char *barrier(void)
{
    return &current_region()->barriers[member.region ? member.barriers % 2 : 0];
}

static void arrive(void)
{
    shmwin_signal(barrier(), SHMWIN_RELEASE);
}

static void depart(void)
{
    shmwin_signal(barrier(), SHMWIN_ACQUIRE);
    shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
    member.barriers++;
}

#define BARRIER(name) \
    DEFINE(void, __wrap_##name, void) \
    { \
        arrive(); \
        REAL(name)(); \
        depart(); \
    }
#define CANCELLABLE_BARRIER(name) \
    DEFINE(bool, __wrap_##name, void) \
    { \
        arrive(); \
        bool is_cancelled = REAL(name)(); \
        depart(); \
        return is_cancelled; \
    }
SHMWIN_GOMP_BARRIERS(BARRIER)
SHMWIN_GOMP_CANCELLABLE_BARRIERS(CANCELLABLE_BARRIER)

// The thread that gets NULL runs the block, and meets the others in the next function.
DEFINE(void *, __wrap_GOMP_single_copy_start, void)
{
    arrive();
    void *data = REAL(GOMP_single_copy_start)();
    if (data)
        depart();
    return data;
}

DEFINE(void, __wrap_GOMP_single_copy_end, void *data)
{
    arrive();
    REAL(GOMP_single_copy_end)(data);
    depart();
}

#define ACQUIRING(name, word, arguments, ...) \
    DEFINE(void, __wrap_##name, __VA_ARGS__) \
    { \
        REAL(name) arguments; \
        shmwin_signal(word, SHMWIN_ACQUIRE); \
    }
#define RELEASING(name, word, arguments, ...) \
    DEFINE(void, __wrap_##name, __VA_ARGS__) \
    { \
        shmwin_signal(word, SHMWIN_RELEASE); \
        REAL(name) arguments; \
    }
ACQUIRING(GOMP_critical_start, &critical, (), void)
RELEASING(GOMP_critical_end, &critical, (), void)
ACQUIRING(GOMP_critical_name_start, lock, (lock), void **lock)
RELEASING(GOMP_critical_name_end, lock, (lock), void **lock)
ACQUIRING(GOMP_atomic_start, &atomic, (), void)
RELEASING(GOMP_atomic_end, &atomic, (), void)
ACQUIRING(GOMP_ordered_start, &current_region()->ordered, (), void)
RELEASING(GOMP_ordered_end, &current_region()->ordered, (), void)
ACQUIRING(GOMP_taskwait, &finished_tasks, (), void)
ACQUIRING(GOMP_taskwait_depend, &finished_tasks, (depend), void **depend)
ACQUIRING(GOMP_taskgroup_end, &finished_tasks, (), void)

// Goes before a task's own data, both in the argument and in the copy that libgomp makes.
struct task {
    body_function *body;
    copy_function *copy;
    void *data;
    size_t bytes, offset;
    bool depends;
};

// Tasks with the same body share the word of their creation.
static const void *creation_of(const struct task *task)
{
    return (const void *)(uintptr_t)task->body;
}

// The program's copy function runs here, and belongs to the task's creation.
static void copy_task(void *to, void *from)
{
    struct task *task = to;
    *task = *(struct task *)from;
    if (task->copy)
        task->copy((char *)to + task->offset, task->data);
    else if (task->bytes)
        memcpy((char *)to + task->offset, task->data, task->bytes);
    shmwin_signal(creation_of(task), SHMWIN_RELEASE);
}

// A worker also runs tasks after its part of the region, while it waits for the others.
static void run_task(void *argument)
{
    struct task *task = argument;
    bool is_worker = has_been_worker;
    if (is_worker)
        shmwin_begin_own_clock();
    shmwin_signal(creation_of(task), SHMWIN_ACQUIRE);
    if (task->depends)
        shmwin_signal(&finished_tasks, SHMWIN_ACQUIRE);
    task->body((char *)task + task->offset);
    shmwin_signal(&finished_tasks, SHMWIN_RELEASE);
    if (is_worker)
        shmwin_end_own_clock();
}

enum { TASK_DEPENDS = 1 << 3, TASK_DETACHES = 1 << 13 };

DEFINE(void, __wrap_GOMP_task, body_function *body, void *data, copy_function *copy, long bytes,
       long alignment, bool may_defer, unsigned flags, void **depend, int priority, void *event)
{
    if (flags & TASK_DETACHES) { // libgomp writes into the data of such a task
        shmwin_merge_threads();
        REAL(GOMP_task)
        (body, data, copy, bytes, alignment, may_defer, flags, depend, priority, event);
        return;
    }
    size_t unit = shmwin_max((size_t)alignment, alignof(struct task));
    struct task task = {
        body, copy, data, (size_t)bytes, shmwin_round_up(sizeof task, unit), flags & TASK_DEPENDS};
    REAL(GOMP_task)
    (run_task, &task, copy_task, (long)task.offset + bytes, (long)unit, may_defer, flags, depend,
     priority, event);
}

// libgomp reads or writes the data of these constructs, or orders their threads by numbers.
#define UNFOLLOWED(name, arguments, ...) \
    DEFINE(void, __wrap_##name, __VA_ARGS__) \
    { \
        shmwin_merge_threads(); \
        REAL(name) arguments; \
    }
#define TASK_LOOP(name, counter) \
    UNFOLLOWED(name, \
               (body, data, copy, bytes, alignment, flags, tasks, priority, first, end, step), \
               body_function *body, void *data, copy_function *copy, long bytes, long alignment, \
               unsigned flags, unsigned long tasks, int priority, counter first, counter end, \
               counter step)
TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, unsigned long long)
UNFOLLOWED(GOMP_doacross_post, (counts), long *counts)
UNFOLLOWED(GOMP_doacross_ull_post, (counts), unsigned long long *counts)
UNFOLLOWED(GOMP_workshare_task_reduction_unregister, (is_cancelled), bool is_cancelled)

DEFINE(unsigned, __wrap_GOMP_parallel_reductions, body_function *body, void *data, unsigned threads,
       unsigned flags)
{
    shmwin_merge_threads();
    return REAL(GOMP_parallel_reductions)(body, data, threads, flags);
}
