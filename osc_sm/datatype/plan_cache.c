#include "osc_sm/datatype/plan_cache.h"

#include "osc_sm/datatype/flatten.h"
#include "shmem/sync/mutex.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { BUCKET_BITS = 10, MOST_PLANS = 4096, MOST_BYTES = 64 << 20 };

// Keeping types that are used only once just delays their frees, which makes the heap churn. So
// each that is found keeps some more misses out of the cache. A prime locks step with few programs.
enum { MISSES_PER_ADMISSION = 17 };

struct shmwin_cached_plan {
    ompi_datatype_t *datatype;
    LIST_ENTRY(shmwin_cached_plan) in_bucket;
    TAILQ_ENTRY(shmwin_cached_plan) by_age;
    SLIST_ENTRY(shmwin_cached_plan) in_evicted;
    atomic_size_t users; // the cache is one, while it has the plan
    bool was_found;
    size_t bytes;
    struct shmwin_plan plan;
    struct shmwin_step steps[]; // followed by the list entries
};

LIST_HEAD(bucket, shmwin_cached_plan);
TAILQ_HEAD(plans, shmwin_cached_plan);
SLIST_HEAD(evicted, shmwin_cached_plan);

struct load {
    size_t plans, bytes;
};

static struct {
    pthread_mutex_t mutex;
    struct plans by_age;
    struct load load, after_sweep;
    int misses_to_refuse;
    struct bucket buckets[1 << BUCKET_BITS];
} cache = {.mutex = PTHREAD_MUTEX_INITIALIZER, .by_age = TAILQ_HEAD_INITIALIZER(cache.by_age)};

static struct bucket *bucket_of(const ompi_datatype_t *datatype)
{
    return &cache.buckets[(uintptr_t)datatype * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

void shmwin_plan_cache_put(struct shmwin_cached_plan *cached)
{
    // Pairs with the other users' decrements: their reads of the plan precede the free.
    if (atomic_fetch_sub_explicit(&cached->users, 1, memory_order_acq_rel) == 1)
        free(cached);
}

static void evict(struct shmwin_cached_plan *cached, struct evicted *evicted)
{
    LIST_REMOVE(cached, in_bucket);
    TAILQ_REMOVE(&cache.by_age, cached, by_age);
    SLIST_INSERT_HEAD(evicted, cached, in_evicted);
    cache.load.plans--;
    cache.load.bytes -= cached->bytes;
}

static void evict_if_freed(struct shmwin_cached_plan *cached, struct evicted *evicted)
{
    if (cached->datatype->super.super.obj_reference_count > 1)
        return;
    if (!cached->was_found)
        cache.misses_to_refuse = MISSES_PER_ADMISSION - 1;
    evict(cached, evicted);
}

static void evict_freed_types(struct evicted *evicted)
{
    struct shmwin_cached_plan *next;
    for (struct shmwin_cached_plan *cached = TAILQ_FIRST(&cache.by_age); cached; cached = next) {
        next = TAILQ_NEXT(cached, by_age);
        evict_if_freed(cached, evicted);
    }
    cache.after_sweep = cache.load;
}

static void evict_down_to(struct load most, struct evicted *evicted)
{
    while (cache.load.plans > most.plans || cache.load.bytes > most.bytes)
        evict(TAILQ_FIRST(&cache.by_age), evicted);
}

// Releasing a type can run the user's callbacks, and those can come back here: so unlock first.
static void unlock_and_release(struct evicted *evicted)
{
    shmwin_mutex_unlock(&cache.mutex);
    struct shmwin_cached_plan *next;
    for (struct shmwin_cached_plan *cached = SLIST_FIRST(evicted); cached; cached = next) {
        next = SLIST_NEXT(cached, in_evicted);
        OBJ_RELEASE(cached->datatype);
        shmwin_plan_cache_put(cached);
    }
}

// Sweeping whenever the load has doubled costs O(1) a plan, and keeps freed types from piling up.
// A plan beyond MOST_BYTES is kept, alone.
static void make_room(size_t bytes, struct evicted *evicted)
{
    if (cache.load.plans >= 2 * cache.after_sweep.plans ||
        cache.load.bytes >= 2 * cache.after_sweep.bytes)
        evict_freed_types(evicted);
    else if (cache.load.plans)
        evict_if_freed(TAILQ_LAST(&cache.by_age, plans), evicted);
    evict_down_to((struct load){MOST_PLANS - 1, MOST_BYTES - shmwin_min(bytes, MOST_BYTES)},
                  evicted);
}

static void offer(struct shmwin_cached_plan *cached)
{
    struct evicted evicted = SLIST_HEAD_INITIALIZER(evicted);
    shmwin_mutex_lock(&cache.mutex);
    if (cache.misses_to_refuse > 0) {
        cache.misses_to_refuse--;
    } else {
        make_room(cached->bytes, &evicted);
        OBJ_RETAIN(cached->datatype);
        atomic_fetch_add_explicit(&cached->users, 1, memory_order_relaxed);
        LIST_INSERT_HEAD(bucket_of(cached->datatype), cached, in_bucket);
        TAILQ_INSERT_TAIL(&cache.by_age, cached, by_age);
        cache.load.plans++;
        cache.load.bytes += cached->bytes;
    }
    unlock_and_release(&evicted);
}

static struct shmwin_cached_plan *find(const ompi_datatype_t *datatype)
{
    shmwin_mutex_lock(&cache.mutex);
    struct shmwin_cached_plan *cached = LIST_FIRST(bucket_of(datatype));
    while (cached && cached->datatype != datatype)
        cached = LIST_NEXT(cached, in_bucket);
    if (cached) {
        cached->was_found = true;
        atomic_fetch_add_explicit(&cached->users, 1, memory_order_relaxed);
    }
    shmwin_mutex_unlock(&cache.mutex);
    return cached;
}

static int make(ompi_datatype_t *datatype, struct shmwin_cached_plan **made)
{
    size_t steps = shmwin_flatten_steps(datatype);
    size_t bytes =
        sizeof **made + steps * (sizeof(struct shmwin_step) + SHMWIN_PLAN_LISTED * sizeof(int32_t));
    struct shmwin_cached_plan *cached = malloc(bytes);
    if (!cached)
        return MPI_ERR_NO_MEM;
    int error =
        shmwin_flatten(datatype, cached->steps, (int32_t *)(cached->steps + steps), &cached->plan);
    if (error) {
        free(cached);
        return error;
    }
    cached->datatype = datatype;
    cached->bytes = bytes;
    cached->was_found = false;
    atomic_init(&cached->users, 1);
    offer(cached);
    *made = cached;
    return MPI_SUCCESS;
}

int shmwin_plan_cache_get(ompi_datatype_t *datatype, struct shmwin_cached_plan **cached,
                          const struct shmwin_plan **plan)
{
    *cached = find(datatype);
    int error = *cached ? MPI_SUCCESS : make(datatype, cached);
    if (!error)
        *plan = &(*cached)->plan;
    return error;
}

void shmwin_plan_cache_sweep(void)
{
    struct evicted evicted = SLIST_HEAD_INITIALIZER(evicted);
    shmwin_mutex_lock(&cache.mutex);
    evict_freed_types(&evicted);
    unlock_and_release(&evicted);
}

void shmwin_plan_cache_clear(void)
{
    struct evicted evicted = SLIST_HEAD_INITIALIZER(evicted);
    shmwin_mutex_lock(&cache.mutex);
    evict_down_to((struct load){0, 0}, &evicted);
    cache.after_sweep = cache.load;
    unlock_and_release(&evicted);
}
