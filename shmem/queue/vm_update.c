#include "shmem/queue/vm_update.h"

#include "shmem/atomic/single.h"

// A bit for each stripe, and one for each word that is in use. The other words hold anything.
struct stripe_set {
    uint64_t used;
    uint64_t words[SHMWIN_MOST_STRIPES / 64];
};

static void add_stripe(struct stripe_set *set, uint32_t index)
{
    uint64_t *word = &set->words[index / 64], use = UINT64_C(1) << index / 64;
    *word = (set->used & use ? *word : 0) | UINT64_C(1) << index % 64;
    set->used |= use;
}

static void collect_stripes(struct stripe_set *set, const struct shmwin_queue *queue,
                            struct shmwin_cursor target, size_t bytes)
{
    set->used = 0;
    while (bytes) {
        uintptr_t key = shmwin_cursor_address(&target) + queue->key_bias;
        size_t run =
            shmwin_min(shmwin_cursor_run_length(&target), SHMWIN_GRANULE - key % SHMWIN_GRANULE);
        run = shmwin_min(run, bytes);
        add_stripe(set, shmwin_stripes_index(queue->stripes, key));
        shmwin_cursor_pass(&target, run, 1);
        bytes -= run;
    }
}

// Stripes are owned in ascending order, so that two owners cannot wait for each other.
static void own_or_release(const struct stripe_set *set, const struct shmwin_stripes *stripes,
                           bool owns)
{
    for (uint64_t used = set->used; used; used &= used - 1) {
        uint32_t word = (uint32_t)__builtin_ctzl(used);
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1) {
            uint32_t index = word * 64 + (uint32_t)__builtin_ctzl(bits);
            if (owns)
                shmwin_stripes_own_index(stripes, index);
            else
                shmwin_stripes_release(stripes, &stripes->table[index]);
        }
    }
}

// Applies the work to a packed copy of its target. Returns whether that is to be written back.
static bool update_copy(const struct shmwin_queue_work *work, struct shmwin_cursor copy)
{
    if (work->action == SHMWIN_SWAP) {
        char *compare = (char *)shmwin_cursor_address(work->operand);
        char *result = (char *)shmwin_cursor_address(work->result);
        shmwin_swap_plainly(work->bytes, (void *)shmwin_cursor_address(&copy), compare,
                            compare + work->bytes, result);
        return !memcmp(result, compare, work->bytes);
    }
    struct shmwin_update update = {.op = work->op, .type = work->type};
    struct shmwin_cursor operand = *work->operand, result;
    if (work->action == SHMWIN_FETCH_UPDATE)
        result = *work->result;
    shmwin_update_bulk(&update, &copy, &operand,
                       work->action == SHMWIN_FETCH_UPDATE ? &result : NULL, work->bytes);
    return work->op != SHMWIN_NO_OP;
}

// Whether a write could leave an element half written, since process_vm_writev stops at the first
// page that it cannot write.
static bool may_tear(const struct shmwin_queue_work *work)
{
    size_t element = shmwin_type_size(work->type);
    return shmwin_cursor_run_length(work->target) < work->bytes ||
           (element | shmwin_cursor_address(work->target)) & (element - 1);
}

static void restore_element(struct shmwin_process *process, const char *old,
                            struct shmwin_cursor target, size_t offset, size_t bytes)
{
    struct shmwin_cursor from;
    shmwin_cursor_run(&from, (uintptr_t)old + offset, bytes);
    shmwin_cursor_skip(&target, offset);
    shmwin_vm_copy(process, true, &from, &target, bytes);
}

static size_t update_owned(struct shmwin_process *process, const struct shmwin_queue_work *work)
{
    static alignas(SHMWIN_LINE) char old[SHMWIN_VM_UPDATE_BYTES], updated[SHMWIN_VM_UPDATE_BYTES];
    bool keeps_old = may_tear(work);
    struct shmwin_cursor copy;
    shmwin_cursor_run(&copy, (uintptr_t)updated, work->bytes);
    if ((keeps_old || work->action != SHMWIN_UPDATE || work->op != SHMWIN_REPLACE) &&
        shmwin_vm_copy(process, false, &copy, work->target, work->bytes) < work->bytes)
        return 0;
    if (keeps_old)
        memcpy(old, updated, work->bytes);
    if (!update_copy(work, copy))
        return work->bytes;
    size_t written = shmwin_vm_copy(process, true, &copy, work->target, work->bytes);
    size_t torn = written < work->bytes ? written % shmwin_type_size(work->type) : 0;
    if (torn)
        restore_element(process, old, *work->target, written - torn, torn);
    return written - torn;
}

size_t shmwin_vm_update(const struct shmwin_queue *queue, const struct shmwin_queue_work *work)
{
    struct stripe_set set;
    collect_stripes(&set, queue, *work->target, work->bytes);
    own_or_release(&set, queue->stripes, true);
    size_t done = update_owned(&queue->connection->process, work);
    own_or_release(&set, queue->stripes, false);
    return done;
}
