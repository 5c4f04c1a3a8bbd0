#include "shmem/atomic/word.h"

// For a visitor. Sequentially consistent, since programs build locks from accumulates.
#define ATOMICALLY(bits) \
    static uint64_t atomically##bits(struct shmwin_word_update update, \
                                     _Atomic uint##bits##_t *word) \
    { \
        uint##bits##_t operand = (uint##bits##_t)update.operand; \
        uint##bits##_t old = (uint##bits##_t)update.expected; \
        if (update.action == SHMWIN_ADD_INTEGER) \
            return atomic_fetch_add(word, operand); \
        if (update.action == SHMWIN_EXCHANGE) \
            return atomic_exchange(word, operand); \
        if (update.action == SHMWIN_COMPARE) { \
            atomic_compare_exchange_strong(word, &old, operand); \
            return old; \
        } \
        old = atomic_load(word); \
        while (update.action == SHMWIN_ADD_REAL && \
               !atomic_compare_exchange_weak( \
                   word, &old, (uint##bits##_t)shmwin_add_reals(sizeof old, old, operand))) { \
        } \
        return old; \
    }

ATOMICALLY(32)
ATOMICALLY(64)

void shmwin_update_word(const struct shmwin_stripes *stripes, uintptr_t key,
                        struct shmwin_word_update update, void *target, void *result)
{
    uint32_t index = shmwin_stripes_index(stripes, key);
    uint64_t old;
    if (((uintptr_t)target & (update.size - 1)) == 0 && shmwin_stripes_visit(stripes, index)) {
        old = update.size == 8 ? atomically64(update, target) : atomically32(update, target);
        shmwin_stripes_leave(stripes);
    } else {
        uint32_t before = shmwin_stripes_own_index(stripes, index);
        old = shmwin_word_plainly(update, target);
        shmwin_stripes_release_single(stripes, &stripes->table[index], before);
    }
    if (result)
        shmwin_word_store(result, update.size, old);
}
