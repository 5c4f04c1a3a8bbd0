// Hands out the numbers from 0 to a chosen size, lowest free one first. Thread-safe.
#pragma once

#include <pthread.h>

#include "shmem/base.h"

struct shmwin_id_pool {
    pthread_mutex_t mutex;
    uint64_t *taken; // one bit per id
    size_t size;
    size_t full_words; // this many leading words have no free id
};

// Returns 0 or -ENOMEM.
int shmwin_id_pool_init(struct shmwin_id_pool *pool, size_t size);
void shmwin_id_pool_destroy(struct shmwin_id_pool *pool);

// Returns 0, or -ENOSPC if every id is taken.
int shmwin_id_pool_take(struct shmwin_id_pool *pool, size_t *id);

// Returns 0, or -EINVAL if `id` is not taken: given back twice, or beyond the pool.
int shmwin_id_pool_give(struct shmwin_id_pool *pool, size_t id);
