#include "osc_sm/tools/check/library/runs.h"

#include "osc_sm/tools/check/library/stack.h"

#include <stdlib.h>

enum { RUNS = 1024, HOT_WRITES = 4096 };

// Its thread moves `next` on without the mutex. An access is lost if another thread ends the run at
// that moment, which only happens among threads that count as one.
struct run {
    alignas(SHMWIN_LINE) _Atomic uintptr_t key; // its instruction and callers; 0 once it has ended
    _Atomic uintptr_t next;
    uintptr_t start, stride;
    uintptr_t key_of_site; // outlives the run, as do the next two
    uint32_t site, repeats;
    uint8_t bytes, kind;
    bool is_listed;
};

struct table {
    struct run runs[RUNS];
    uint16_t listed[RUNS];
    size_t count;
    const struct run *latest;
    const struct shmwin_thread *owner; // NULL once that thread has exited
    struct table *next;
};

static struct table empty, *tables;
static pthread_key_t exit_key;
static FAST_THREAD_LOCAL struct table *own = &empty;

static struct shmwin_strip strip_of(const struct run *run)
{
    uintptr_t last = run->next - run->stride;
    size_t distance = (size_t)labs((ptrdiff_t)run->stride);
    uintptr_t low = shmwin_min(run->start, last), high = shmwin_max(run->start, last);
    if (distance <= run->bytes)
        return (struct shmwin_strip){low, 0, high - low + run->bytes, 1};
    return (struct shmwin_strip){low, (ptrdiff_t)distance, run->bytes, (high - low) / distance + 1};
}

static void end_run(struct run *run, bool is_latest)
{
    const struct shmwin_hooks *hooks = shmwin_check_runtime.hooks;
    bool is_open = atomic_load_explicit(&run->key, memory_order_relaxed);
    atomic_store_explicit(&run->key, 0, memory_order_relaxed);
    if (is_open && hooks)
        hooks->check_run(&(struct shmwin_run){strip_of(run), run->kind, run->site,
                                              run->next == run->start + run->stride, is_latest});
}

static void end_table(struct table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct run *run = &table->runs[table->listed[i]];
        end_run(run, run == table->latest);
        run->is_listed = false;
    }
    table->count = 0;
}

void shmwin_end_runs(void)
{
    for (struct table *table = tables; table; table = table->next)
        if (table->owner && (table->owner->number == shmwin_thread.number ||
                             shmwin_check_runtime.are_threads_merged))
            end_table(table);
}

static void on_thread_exit(void *table)
{
    shmwin_check_runtime.lock();
    end_table(table);
    ((struct table *)table)->owner = NULL;
    own = &empty;
    shmwin_leave();
}

static bool adopt_thread(void)
{
    struct table *table = tables;
    if (!tables)
        pthread_key_create(&exit_key, on_thread_exit);
    while (table && table->owner)
        table = table->next;
    if (!table && (table = aligned_alloc(alignof(struct table), sizeof *table))) {
        memset(table, 0, sizeof *table);
        table->next = tables;
        tables = table;
    }
    if (table) {
        table->owner = &shmwin_thread;
        pthread_setspecific(exit_key, own = table);
    }
    return table;
}

SHMWIN_INLINE struct run *run_of(uintptr_t key)
{
    return &own->runs[key / 4 % RUNS];
}

// A loop that stays within a cache line may be sharing it with another rank.
static void count_repeat(const struct shmwin_hooks *hooks, struct run *run, uintptr_t address)
{
    if (++run->repeats < HOT_WRITES)
        return;
    run->repeats = 0;
    if (shmwin_touch_writes(run->kind) && strip_of(run).size <= SHMWIN_LINE)
        hooks->note_hot_write(address, run->bytes, run->site);
}

static void begin_run(const struct shmwin_hooks *hooks, struct run *run, uintptr_t address,
                      size_t bytes, enum shmwin_touch kind, uintptr_t pc)
{
    uintptr_t key = pc + shmwin_stack_hash;
    bool is_repeat = run->key_of_site == key && run->start / SHMWIN_LINE == address / SHMWIN_LINE;
    end_run(run, false);
    if (!run->is_listed)
        own->listed[own->count++] = (uint16_t)(run - own->runs);
    if (run->key_of_site != key)
        run->site = shmwin_site_with_callers(hooks, pc);
    run->key_of_site = key;
    run->is_listed = true;
    run->kind = (uint8_t)kind;
    run->start = address;
    run->stride = run->bytes = (uint8_t)bytes;
    atomic_store_explicit(&run->next, address + bytes, memory_order_relaxed);
    atomic_store_explicit(&run->key, key, memory_order_relaxed);
    own->latest = run;
    if (is_repeat)
        count_repeat(hooks, run, address);
    else
        run->repeats = 0;
}

SHMWIN_INLINE bool is_of(const struct run *run, uintptr_t key)
{
    return atomic_load_explicit(&run->key, memory_order_relaxed) == key;
}

// Whether the access is the run's last one again, or lies within an ascending run without gaps.
SHMWIN_INLINE bool has(const struct run *run, uintptr_t address)
{
    uintptr_t last = atomic_load_explicit(&run->next, memory_order_relaxed) - run->stride;
    return address == last ||
           (run->stride == run->bytes && address >= run->start && address < last);
}

// A run's second access sets its stride. Atomics are kept one by one, since each word has its own
// order.
SHMWIN_NOINLINE static void note_slowly(uintptr_t address, size_t bytes, enum shmwin_touch kind,
                                        uintptr_t pc)
{
    const struct shmwin_hooks *hooks = shmwin_enter();
    uintptr_t key = pc + shmwin_stack_hash;
    if (!hooks)
        return;
    hooks->announce(kind);
    if (own != &empty || adopt_thread()) {
        struct run *run = run_of(key);
        if (is_of(run, key) && has(run, address)) {
            count_repeat(hooks, run, address);
        } else if (is_of(run, key) && kind <= SHMWIN_STORE &&
                   run->next == run->start + run->stride) {
            run->stride = address - run->start;
            atomic_store_explicit(&run->next, address + run->stride, memory_order_relaxed);
        } else {
            begin_run(hooks, run, address, bytes, kind, pc);
        }
    }
    shmwin_leave();
}

// True if the access needs no more than to be counted.
SHMWIN_INLINE bool repeats(struct run *run, uintptr_t key, uintptr_t address)
{
    if (!is_of(run, key) || !has(run, address) || run->repeats + 1 >= HOT_WRITES)
        return false;
    run->repeats++;
    return true;
}

SHMWIN_INLINE void note(uintptr_t address, size_t bytes, enum shmwin_touch kind, uintptr_t pc)
{
    uintptr_t key = pc + shmwin_stack_hash;
    struct run *run = run_of(key);
    if (SHMWIN_LIKELY(is_of(run, key) &&
                      address == atomic_load_explicit(&run->next, memory_order_relaxed)))
        atomic_store_explicit(&run->next, address + run->stride, memory_order_relaxed);
    else if (shmwin_is_watched(&shmwin_check_runtime, address) && !repeats(run, key, address))
        note_slowly(address, bytes, kind, pc);
}

// One instruction may note both a read and a write, so they get different keys.
bool shmwin_note_atomic(const volatile void *word, size_t bytes, bool writes, uintptr_t pc)
{
    pc -= writes ? 0 : 1;
    uintptr_t key = pc + shmwin_stack_hash;
    if (repeats(run_of(key), key, (uintptr_t)word))
        return false;
    note_slowly((uintptr_t)word, bytes, writes ? SHMWIN_CPU_WRITE : SHMWIN_CPU_READ, pc);
    return true;
}

void shmwin_note_range(const void *start, size_t bytes, bool writes, uintptr_t pc)
{
    enum shmwin_touch kind = writes ? SHMWIN_STORE : SHMWIN_LOAD;
    const struct shmwin_hooks *hooks =
        shmwin_is_any_watched(&shmwin_check_runtime, (uintptr_t)start, bytes) ? shmwin_enter()
                                                                              : NULL;
    if (!hooks)
        return;
    hooks->announce(kind);
    hooks->check_run(&(struct shmwin_run){
        {(uintptr_t)start, 0, bytes, 1}, kind, shmwin_site_with_callers(hooks, pc), false, false});
    shmwin_leave();
}

static void note_volatile(const void *word, size_t bytes, bool writes, uintptr_t pc)
{
    const struct shmwin_hooks *hooks = shmwin_may_give_order(word) ? shmwin_enter() : NULL;
    if (hooks) {
        hooks->access_volatile((uintptr_t)word, bytes, writes, shmwin_site_with_callers(hooks, pc));
        shmwin_leave();
    }
}

#define ACCESSES(prefix, bytes) \
    DEFINE(void, __tsan_##prefix##read##bytes, void *address) \
    { \
        note((uintptr_t)address, bytes, SHMWIN_LOAD, CALLER); \
    } \
    DEFINE(void, __tsan_##prefix##write##bytes, void *address) \
    { \
        note((uintptr_t)address, bytes, SHMWIN_STORE, CALLER); \
    } \
    DEFINE(void, __tsan_##prefix##volatile_read##bytes, void *address) \
    { \
        note_volatile(address, bytes, false, CALLER); \
    } \
    DEFINE(void, __tsan_##prefix##volatile_write##bytes, void *address) \
    { \
        note_volatile(address, bytes, true, CALLER); \
    }
#define SIZE(bytes) ACCESSES(, bytes) ACCESSES(unaligned_, bytes)
SIZE(1)
SIZE(2)
SIZE(4)
SIZE(8)
SIZE(16)

DEFINE(void, __tsan_read_range, void *address, size_t bytes)
{
    shmwin_note_range(address, bytes, false, CALLER);
}

DEFINE(void, __tsan_write_range, void *address, size_t bytes)
{
    shmwin_note_range(address, bytes, true, CALLER);
}
