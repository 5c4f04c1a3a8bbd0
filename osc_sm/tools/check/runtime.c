// The functions that compilers call under -fsanitize=thread, in the place of ThreadSanitizer's.
#include "osc_sm/tools/check/runtime.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define DEFINE(type, name, ...) \
    EXPORT type name(__VA_ARGS__); \
    type name(__VA_ARGS__)
#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { RUNS = 1024 };

// Only its thread makes it longer, without the mutex. An access is lost if that meets its ending.
struct run {
    _Atomic uintptr_t pc, end;
    uintptr_t start;
    bool writes, is_listed;
};

struct thread {
    struct run runs[RUNS];
    uint16_t listed[RUNS];
    size_t count;
    bool has_exited;
    struct thread *next;
};

static void end_runs(void);

EXPORT struct shmwin_runtime shmwin_check_runtime = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                                                     .end_runs = end_runs};
static struct shmwin_runtime *const runtime = &shmwin_check_runtime;

static struct thread nobody, *threads;
static pthread_key_t exit_key;
static _Thread_local __attribute__((tls_model("initial-exec"))) struct thread *self = &nobody;

static void end_run(struct run *run)
{
    uintptr_t pc = atomic_exchange(&run->pc, 0);
    if (pc && runtime->check_run)
        runtime->check_run(pc, run->start, run->end - run->start, run->writes);
}

static void end_runs(void)
{
    for (struct thread *thread = threads; thread; thread = thread->next) {
        for (size_t i = 0; i < thread->count; i++) {
            end_run(&thread->runs[thread->listed[i]]);
            thread->runs[thread->listed[i]].is_listed = false;
        }
        thread->count = 0;
    }
}

static void on_thread_exit(void *thread)
{
    pthread_mutex_lock(&runtime->mutex);
    ((struct thread *)thread)->has_exited = true;
    self = &nobody;
    pthread_mutex_unlock(&runtime->mutex);
}

static bool adopt_thread(void)
{
    struct thread *thread = threads;
    if (!threads)
        pthread_key_create(&exit_key, on_thread_exit);
    while (thread && !thread->has_exited)
        thread = thread->next;
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->next = threads;
        threads = thread;
    }
    if (thread) {
        thread->has_exited = false;
        pthread_setspecific(exit_key, self = thread);
    }
    return thread;
}

SHMWIN_INLINE struct run *run_of(uintptr_t pc)
{
    return &self->runs[pc / 4 % RUNS];
}

SHMWIN_INLINE bool is_watched(uintptr_t address)
{
    return atomic_load_explicit(&runtime->zones[(address >> SHMWIN_ZONE_BITS) % SHMWIN_ZONES],
                                memory_order_relaxed);
}

SHMWIN_NOINLINE static void begin_run(uintptr_t address, size_t bytes, bool writes, uintptr_t pc)
{
    pthread_mutex_lock(&runtime->mutex);
    if (self != &nobody || adopt_thread()) {
        struct run *run = run_of(pc);
        end_run(run);
        if (!run->is_listed)
            self->listed[self->count++] = (uint16_t)(run - self->runs);
        run->is_listed = true;
        run->writes = writes;
        run->start = address;
        atomic_store_explicit(&run->end, address + bytes, memory_order_relaxed);
        atomic_store_explicit(&run->pc, pc, memory_order_relaxed);
    }
    pthread_mutex_unlock(&runtime->mutex);
}

SHMWIN_INLINE void note(uintptr_t address, size_t bytes, bool writes, uintptr_t pc)
{
    struct run *run = run_of(pc);
    uintptr_t end = atomic_load_explicit(&run->end, memory_order_relaxed);
    bool is_its_run = atomic_load_explicit(&run->pc, memory_order_relaxed) == pc;
    if (SHMWIN_LIKELY(is_its_run && address == end))
        atomic_store_explicit(&run->end, address + bytes, memory_order_relaxed);
    else if (is_watched(address) &&
             !(is_its_run && address >= run->start && address + bytes <= end))
        begin_run(address, bytes, writes, pc);
}

static void note_range(const void *start, size_t bytes, bool writes, uintptr_t pc)
{
    uintptr_t address = (uintptr_t)start;
    if (!bytes || (bytes >> SHMWIN_ZONE_BITS == 0 && !is_watched(address) &&
                   !is_watched(address + bytes - 1)))
        return;
    pthread_mutex_lock(&runtime->mutex);
    if (runtime->check_run)
        runtime->check_run(pc, address, bytes, writes);
    pthread_mutex_unlock(&runtime->mutex);
}

static void note_signal(const volatile void *address, enum shmwin_signal_access access)
{
    if (access != SHMWIN_THREAD_FENCE && !is_watched((uintptr_t)address))
        return;
    pthread_mutex_lock(&runtime->mutex);
    if (runtime->signal)
        runtime->signal((uintptr_t)address, access);
    pthread_mutex_unlock(&runtime->mutex);
}

#define ACCESSES(prefix, bytes) \
    DEFINE(void, __tsan_##prefix##read##bytes, void *address) \
    { \
        note((uintptr_t)address, bytes, false, CALLER); \
    } \
    DEFINE(void, __tsan_##prefix##write##bytes, void *address) \
    { \
        note((uintptr_t)address, bytes, true, CALLER); \
    }

// A volatile word in a window is a flag that someone polls.
#define VOLATILE_ACCESSES(prefix, bytes) \
    DEFINE(void, __tsan_##prefix##volatile_read##bytes, void *address) \
    { \
        note_signal(address, SHMWIN_BEFORE_READ); \
    } \
    DEFINE(void, __tsan_##prefix##volatile_write##bytes, void *address) \
    { \
        note_signal(address, SHMWIN_BEFORE_WRITE); \
    }

#define SIZE(bytes) \
    ACCESSES(, bytes) \
    ACCESSES(unaligned_, bytes) VOLATILE_ACCESSES(, bytes) VOLATILE_ACCESSES(unaligned_, bytes)
SIZE(1)
SIZE(2)
SIZE(4)
SIZE(8)
SIZE(16)

#define UPDATE(bits, name, builtin) \
    DEFINE(uint##bits##_t, __tsan_atomic##bits##_##name, volatile uint##bits##_t *word, \
           uint##bits##_t value, int order) \
    { \
        (void)order; \
        note_signal(word, SHMWIN_BEFORE_WRITE); \
        value = builtin(word, value, __ATOMIC_SEQ_CST); \
        note_signal(word, SHMWIN_AFTER_READ); \
        return value; \
    }

#define SWAP(bits, name) \
    DEFINE(int, __tsan_atomic##bits##_compare_exchange_##name, volatile uint##bits##_t *word, \
           uint##bits##_t *expected, uint##bits##_t value, int order, int on_failure) \
    { \
        uint##bits##_t wanted = *expected; \
        return (*expected = __tsan_atomic##bits##_compare_exchange_val(word, wanted, value, order, \
                                                                       on_failure)) == wanted; \
    }

// Every order is taken as the strongest.
#define ATOMICS(bits) \
    UPDATE(bits, exchange, __atomic_exchange_n) \
    UPDATE(bits, fetch_add, __atomic_fetch_add) \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub) \
    UPDATE(bits, fetch_and, __atomic_fetch_and) \
    UPDATE(bits, fetch_or, __atomic_fetch_or) \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor) \
    UPDATE(bits, fetch_nand, __atomic_fetch_nand) \
    DEFINE(uint##bits##_t, __tsan_atomic##bits##_load, const volatile uint##bits##_t *word, \
           int order) \
    { \
        (void)order; \
        uint##bits##_t value = __atomic_load_n(word, __ATOMIC_SEQ_CST); \
        note_signal(word, SHMWIN_AFTER_READ); \
        return value; \
    } \
    DEFINE(void, __tsan_atomic##bits##_store, volatile uint##bits##_t *word, uint##bits##_t value, \
           int order) \
    { \
        (void)order; \
        note_signal(word, SHMWIN_BEFORE_WRITE); \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST); \
    } \
    DEFINE(uint##bits##_t, __tsan_atomic##bits##_compare_exchange_val, \
           volatile uint##bits##_t *word, uint##bits##_t expected, uint##bits##_t value, \
           int order, int on_failure) \
    { \
        (void)order, (void)on_failure; \
        note_signal(word, SHMWIN_BEFORE_WRITE); \
        __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_SEQ_CST, \
                                    __ATOMIC_SEQ_CST); \
        note_signal(word, SHMWIN_AFTER_READ); \
        return expected; \
    } \
    SWAP(bits, strong) SWAP(bits, weak)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

DEFINE(void, __tsan_atomic_thread_fence, int order)
{
    (void)order;
    atomic_thread_fence(memory_order_seq_cst);
    note_signal(NULL, SHMWIN_THREAD_FENCE);
}

DEFINE(void, __tsan_init, void)
{
    runtime->is_instrumented = true;
}

DEFINE(void, __tsan_read_range, void *address, size_t bytes)
{
    note_range(address, bytes, false, CALLER);
}

DEFINE(void, __tsan_write_range, void *address, size_t bytes)
{
    note_range(address, bytes, true, CALLER);
}

// The linker sends the program's own calls to the __wrap_ names; later compilers call the others.
#define COPY(name) \
    DEFINE(void *, name, void *to, const void *from, size_t bytes) \
    { \
        note_range(from, bytes, false, CALLER); \
        note_range(to, bytes, true, CALLER); \
        return memmove(to, from, bytes); \
    }
#define FILL(name) \
    DEFINE(void *, name, void *to, int byte, size_t bytes) \
    { \
        note_range(to, bytes, true, CALLER); \
        return memset(to, byte, bytes); \
    }
COPY(__wrap_memcpy)
COPY(__wrap_memmove)
COPY(__tsan_memcpy)
COPY(__tsan_memmove)
FILL(__wrap_memset)
FILL(__tsan_memset)

// A process-shared lock in a window gives order like an atomic. One that waits on a condition gives
// its mutex up meanwhile.
#define LOCKING(name, type) \
    DEFINE(int, __wrap_##name, __typeof__(type) *lock) \
    { \
        note_signal(lock, SHMWIN_BEFORE_WRITE); \
        int status = name(lock); \
        note_signal(lock, SHMWIN_AFTER_READ); \
        return status; \
    }
SHMWIN_LOCKING_FUNCTIONS(LOCKING)

DEFINE(int, __wrap_pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    note_signal(mutex, SHMWIN_BEFORE_WRITE);
    int status = pthread_cond_wait(condition, mutex);
    note_signal(mutex, SHMWIN_AFTER_READ);
    return status;
}

#define IGNORED(name) \
    DEFINE(void, __tsan_##name, void) \
    { \
    }
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(atomic_signal_fence)
IGNORED(vptr_update)
IGNORED(vptr_read)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)
