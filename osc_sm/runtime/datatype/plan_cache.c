#include "osc_sm/runtime/datatype/plan_cache.h"

#include "osc_sm/runtime/host/description.h"
#include "osc_sm/runtime/host/watch.h"
#include "shmem/sync/mutex.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_BUCKETS = 256, STEPS_ON_STACK = 64 };

struct entry {
    MPI_Datatype datatype;
    struct entry *next;
    struct shmwin_plan plan;
    struct shmwin_step steps[]; // followed by the offsets of their lists
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *first_buckets[FEWEST_BUCKETS], **buckets = first_buckets;
static size_t bucket_count = FEWEST_BUCKETS, entry_count;

// Where the datatype's entry is linked, or would be.
static struct entry **link_to(MPI_Datatype datatype)
{
    size_t hash = (uintptr_t)datatype * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    struct entry **link = &buckets[hash & (bucket_count - 1)];
    while (*link && (*link)->datatype != datatype)
        link = &(*link)->next;
    return link;
}

// If there is no memory for a larger table, the chains just grow.
static void double_buckets(void)
{
    struct entry **old = buckets, **more = calloc(2 * bucket_count, sizeof(struct entry *));
    if (!more)
        return;
    buckets = more;
    bucket_count *= 2;
    for (size_t i = 0; i < bucket_count / 2; i++) {
        for (struct entry *entry; (entry = old[i]); *link_to(entry->datatype) = entry) {
            old[i] = entry->next;
            entry->next = NULL;
        }
    }
    if (old != first_buckets)
        free(old);
}

// The table was allocated after the types, and would keep the heap from shrinking.
static void shrink_buckets(void)
{
    if (buckets != first_buckets)
        free(buckets);
    buckets = first_buckets;
    bucket_count = FEWEST_BUCKETS;
}

static void forget(void *datatype)
{
    shmwin_mutex_lock(&mutex);
    struct entry **link = link_to(datatype), *entry = *link;
    *link = entry->next; // NOLINT(clang-analyzer-core.NullDereference): only entries are forgotten
    if (--entry_count == 0)
        shrink_buckets();
    shmwin_mutex_unlock(&mutex);
    free(entry);
}

// Copies a plan into no more memory than it needs.
static struct entry *make_entry(MPI_Datatype datatype, const struct shmwin_plan *plan)
{
    size_t listed = 0;
    for (const struct shmwin_step *step = plan->steps; step < plan->steps + plan->length; step++)
        listed += step->size && step->list ? step->count : 0;
    struct entry *entry =
        malloc(sizeof *entry + plan->length * sizeof *plan->steps + listed * sizeof(int32_t));
    if (!entry)
        return NULL;
    *entry = (struct entry){.datatype = datatype, .plan = *plan};
    entry->plan.steps = entry->steps;
    int32_t *offsets = (int32_t *)(entry->steps + plan->length);
    for (size_t i = 0; i < plan->length; i++) {
        struct shmwin_step step = plan->steps[i];
        if (step.size && step.list) {
            step.list = memcpy(offsets, step.list, step.count * sizeof *offsets);
            offsets += step.count;
        }
        entry->steps[i] = step;
    }
    return entry;
}

static int flatten_to_entry(MPI_Datatype datatype, struct entry **entry)
{
    struct draft {
        struct shmwin_step step;
        int32_t offsets[SHMWIN_PLAN_LISTED];
    } on_stack[STEPS_ON_STACK], *draft = on_stack;
    size_t most = shmwin_flatten_steps(datatype);
    if (most > STEPS_ON_STACK && !(draft = reallocarray(NULL, most, sizeof *draft)))
        return MPI_ERR_NO_MEM;
    struct shmwin_step *steps = (void *)draft;
    struct shmwin_plan plan;
    int error = shmwin_flatten(datatype, steps, (int32_t *)(steps + most), &plan);
    if (!error && !(*entry = make_entry(datatype, &plan)))
        error = MPI_ERR_NO_MEM;
    if (draft != on_stack)
        free(draft);
    return error;
}

int shmwin_plan_cache_get(MPI_Datatype datatype, const struct shmwin_plan **plan)
{
    shmwin_mutex_lock(&mutex);
    struct entry **link = link_to(datatype), *entry = *link;
    int error = entry ? MPI_SUCCESS : flatten_to_entry(datatype, &entry);
    if (!error && !*link) {
        *link = entry;
        shmwin_host_watch_type(datatype, forget);
        if (++entry_count > bucket_count)
            double_buckets();
    }
    shmwin_mutex_unlock(&mutex);
    if (!error)
        *plan = &entry->plan;
    return error;
}

void shmwin_plan_cache_clear(void)
{
    for (size_t i = 0; entry_count > 0; i++) {
        while (entry_count > 0 && buckets[i]) {
            shmwin_host_unwatch_type(buckets[i]->datatype);
            forget(buckets[i]->datatype);
        }
    }
}
