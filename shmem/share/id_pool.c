#include "shmem/share/id_pool.h"

#include <errno.h>
#include <stdlib.h>

enum { WORD_BITS = 64 };

static uint64_t bit_of(size_t id)
{
    return UINT64_C(1) << id % WORD_BITS;
}

int shmwin_id_pool_init(struct shmwin_id_pool *pool, size_t size)
{
    // The bit after the last id exists and stays clear, which ends every search.
    uint64_t *taken = calloc(size / WORD_BITS + 1, sizeof *taken);
    if (!taken)
        return -ENOMEM;
    *pool = (struct shmwin_id_pool){.taken = taken, .size = size};
    pthread_mutex_init(&pool->mutex, NULL);
    return 0;
}

void shmwin_id_pool_destroy(struct shmwin_id_pool *pool)
{
    pthread_mutex_destroy(&pool->mutex);
    free(pool->taken);
}

static size_t lowest_clear_bit(struct shmwin_id_pool *pool)
{
    while (pool->taken[pool->full_words] == UINT64_MAX)
        pool->full_words++;
    return pool->full_words * WORD_BITS + (size_t)__builtin_ctzll(~pool->taken[pool->full_words]);
}

int shmwin_id_pool_take(struct shmwin_id_pool *pool, size_t *id)
{
    pthread_mutex_lock(&pool->mutex);
    size_t lowest = lowest_clear_bit(pool);
    bool found = lowest < pool->size;
    if (found) {
        pool->taken[lowest / WORD_BITS] |= bit_of(lowest);
        *id = lowest;
    }
    pthread_mutex_unlock(&pool->mutex);
    return found ? 0 : -ENOSPC;
}

int shmwin_id_pool_give(struct shmwin_id_pool *pool, size_t id)
{
    pthread_mutex_lock(&pool->mutex);
    bool taken = id < pool->size && pool->taken[id / WORD_BITS] & bit_of(id);
    if (taken) {
        pool->taken[id / WORD_BITS] &= ~bit_of(id);
        pool->full_words = shmwin_min(pool->full_words, id / WORD_BITS);
    }
    pthread_mutex_unlock(&pool->mutex);
    return taken ? 0 : -EINVAL;
}
