// The atomic operations of an instrumented program. Each is carried out with the strongest memory
// order, and told to the checker with the order that the program asked for.
#include "osc_sm/tools/check/library/library.h"
#include "osc_sm/tools/check/library/runs.h"

// GCC passes hints in the higher bits.
static bool is_order(int order, int one, int other)
{
    order &= 0xff;
    return order == one || order == other || order >= __ATOMIC_ACQ_REL;
}

static bool acquires(int order)
{
    return is_order(order, __ATOMIC_ACQUIRE, __ATOMIC_CONSUME);
}

static bool releases(int order)
{
    return is_order(order, __ATOMIC_RELEASE, __ATOMIC_RELEASE);
}

struct atomic {
    const volatile void *word;
    size_t bytes;
    int order;
    uintptr_t pc;
};

// A loop of relaxed operations on one word tells the checker nothing new after its first turn.
static void before_write(struct atomic atomic, bool also_reads)
{
    if (!shmwin_may_give_order(atomic.word))
        return;
    if (also_reads && acquires(atomic.order))
        shmwin_signal(atomic.word, SHMWIN_ACQUIRE);
    bool is_new = shmwin_note_atomic(atomic.word, atomic.bytes, true, atomic.pc);
    if (releases(atomic.order) || is_new)
        shmwin_signal(atomic.word, releases(atomic.order) ? SHMWIN_RELEASE : SHMWIN_RELAXED_WRITE);
    if (also_reads && is_new && !acquires(atomic.order))
        shmwin_signal(atomic.word, SHMWIN_RELAXED_READ);
}

static void after_update(struct atomic atomic)
{
    if (acquires(atomic.order))
        shmwin_signal(atomic.word, SHMWIN_ACQUIRE);
}

static void after_load(struct atomic atomic)
{
    if (!shmwin_may_give_order(atomic.word))
        return;
    after_update(atomic);
    if (shmwin_note_atomic(atomic.word, atomic.bytes, false, atomic.pc) && !acquires(atomic.order))
        shmwin_signal(atomic.word, SHMWIN_RELAXED_READ);
}

// A load is noted once it is made. If its page is being sampled, that must end first.
static void before_load(const volatile void *word)
{
    if (atomic_load_explicit(&shmwin_check_runtime.is_armed, memory_order_relaxed))
        shmwin_signal(word, SHMWIN_RELAXED_READ);
}

#define ATOMIC(order) ((struct atomic){word, sizeof *word, order, CALLER})

#define UPDATE(bits, name, builtin) \
    DEFINE(uint##bits##_t, __tsan_atomic##bits##_##name, volatile uint##bits##_t *word, \
           uint##bits##_t value, int order) \
    { \
        before_write(ATOMIC(order), true); \
        value = builtin(word, value, __ATOMIC_SEQ_CST); \
        after_update(ATOMIC(order)); \
        return value; \
    }

#define SWAP(bits, name) \
    DEFINE(int, __tsan_atomic##bits##_compare_exchange_##name, volatile uint##bits##_t *word, \
           uint##bits##_t *expected, uint##bits##_t value, int order, int on_failure) \
    { \
        return swap##bits(word, expected, value, ATOMIC(order), on_failure); \
    }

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
        before_load(word); \
        uint##bits##_t value = __atomic_load_n(word, __ATOMIC_SEQ_CST); \
        after_load(ATOMIC(order)); \
        return value; \
    } \
    DEFINE(void, __tsan_atomic##bits##_store, volatile uint##bits##_t *word, uint##bits##_t value, \
           int order) \
    { \
        before_write(ATOMIC(order), false); \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST); \
    } \
    static bool swap##bits(volatile uint##bits##_t *word, uint##bits##_t *expected, \
                           uint##bits##_t value, struct atomic atomic, int on_failure) \
    { \
        atomic.order = \
            acquires(on_failure) && !acquires(atomic.order) ? __ATOMIC_ACQ_REL : atomic.order; \
        before_write(atomic, true); \
        bool has_swapped = __atomic_compare_exchange_n(word, expected, value, false, \
                                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        after_update(atomic); \
        return has_swapped; \
    } \
    DEFINE(uint##bits##_t, __tsan_atomic##bits##_compare_exchange_val, \
           volatile uint##bits##_t *word, uint##bits##_t expected, uint##bits##_t value, \
           int order, int on_failure) \
    { \
        swap##bits(word, &expected, value, ATOMIC(order), on_failure); \
        return expected; \
    } \
    SWAP(bits, strong) SWAP(bits, weak)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

DEFINE(void, __tsan_atomic_thread_fence, int order)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (acquires(order) || releases(order))
        shmwin_signal(NULL, SHMWIN_FENCE);
}
