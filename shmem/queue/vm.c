#include "shmem/queue/vm.h"

#include "shmem/sync/wait.h"

#include <errno.h>

#define MOST_BYTES ((size_t)1 << 30) // a system call moves less than 2 GiB

enum { SEALED = 1 << 30 };

SHMWIN_COLD static void await_unsealing(struct shmwin_vm_gate *gate)
{
    struct shmwin_waiter waiter = {.quiet = true};
    atomic_fetch_sub(&gate->users, 1);
    while (atomic_load(&gate->users) & SEALED)
        shmwin_wait(&waiter, NULL);
}

// We count ourselves in and then look for the seal; the owner seals and then reads the count.
SHMWIN_INLINE void enter(struct shmwin_vm_gate *gate)
{
    while (atomic_fetch_add(&gate->users, 1) & SEALED)
        await_unsealing(gate);
}

void shmwin_vm_seal(struct shmwin_vm_gate *gate)
{
    struct shmwin_waiter waiter = {.quiet = true};
    atomic_fetch_or(&gate->users, SEALED);
    while (atomic_load(&gate->users) != SEALED)
        shmwin_wait(&waiter, NULL);
}

void shmwin_vm_unseal(struct shmwin_vm_gate *gate)
{
    atomic_fetch_and(&gate->users, ~(uint32_t)SEALED);
}

SHMWIN_INLINE size_t call_process_vm(struct shmwin_process *process, bool writes,
                                     const struct iovec *here, size_t here_count,
                                     const struct iovec *there, size_t there_count)
{
    struct shmwin_vm_gate *gate = process->gate;
    pid_t pid = process->identity.pid;
    if (gate)
        enter(gate);
    ssize_t moved = writes ? process_vm_writev(pid, here, here_count, there, there_count, 0)
                           : process_vm_readv(pid, here, here_count, there, there_count, 0);
    if (moved < 0 && errno != EFAULT && errno != ENOMEM)
        process->access = SHMWIN_VM_DENIED;
    if (gate)
        atomic_fetch_sub(&gate->users, 1);
    return moved < 0 ? 0 : (size_t)moved;
}

size_t shmwin_vm_copy_run(struct shmwin_process *process, bool writes, uintptr_t here,
                          uintptr_t there, size_t bytes)
{
    return call_process_vm(process, writes, &(struct iovec){(void *)here, bytes}, 1,
                           &(struct iovec){(void *)there, bytes}, 1);
}

static void flush(struct shmwin_vm_batch *batch)
{
    size_t moved = batch->bytes && !batch->has_failed
                       ? call_process_vm(batch->process, batch->writes, batch->here.blocks,
                                         batch->here.count, batch->there.blocks, batch->there.count)
                       : 0;
    batch->has_failed |= moved < batch->bytes;
    batch->copied += moved;
    batch->bytes = batch->here.count = batch->there.count = 0;
}

static void append(struct shmwin_vm_side *side, struct shmwin_cursor *cursor, size_t bytes)
{
    char *address = (char *)shmwin_cursor_address(cursor);
    struct iovec *end = &side->blocks[side->count];
    if (side->count && (char *)end[-1].iov_base + end[-1].iov_len == address)
        end[-1].iov_len += bytes;
    else
        side->blocks[side->count++] = (struct iovec){address, bytes};
    shmwin_cursor_pass(cursor, bytes, 1);
}

void shmwin_vm_begin(struct shmwin_vm_batch *batch, struct shmwin_process *process, bool writes)
{
    batch->process = process;
    batch->writes = writes;
    batch->has_failed = false;
    batch->copied = batch->bytes = batch->here.count = batch->there.count = 0;
}

void shmwin_vm_add(struct shmwin_vm_batch *batch, struct shmwin_cursor *here,
                   struct shmwin_cursor *there, size_t bytes)
{
    while (bytes) {
        if (batch->here.count == SHMWIN_VM_BLOCKS || batch->there.count == SHMWIN_VM_BLOCKS ||
            batch->bytes == MOST_BYTES)
            flush(batch);
        size_t run = shmwin_min(shmwin_cursor_run_length(here), shmwin_cursor_run_length(there));
        run = shmwin_min(run, shmwin_min(bytes, MOST_BYTES - batch->bytes));
        append(&batch->here, here, run);
        append(&batch->there, there, run);
        batch->bytes += run;
        bytes -= run;
    }
}

size_t shmwin_vm_end(struct shmwin_vm_batch *batch)
{
    flush(batch);
    return batch->copied;
}

SHMWIN_NOINLINE static size_t copy_blocks(struct shmwin_process *process, bool writes,
                                          const struct shmwin_cursor *here,
                                          const struct shmwin_cursor *there, size_t bytes)
{
    struct shmwin_cursor near = *here, far = *there;
    struct shmwin_vm_batch batch;
    shmwin_vm_begin(&batch, process, writes);
    shmwin_vm_add(&batch, &near, &far, bytes);
    return shmwin_vm_end(&batch);
}

size_t shmwin_vm_copy(struct shmwin_process *process, bool writes, const struct shmwin_cursor *here,
                      const struct shmwin_cursor *there, size_t bytes)
{
    if (bytes > MOST_BYTES || shmwin_cursor_run_length(here) < bytes ||
        shmwin_cursor_run_length(there) < bytes)
        return copy_blocks(process, writes, here, there, bytes);
    return shmwin_vm_copy_run(process, writes, shmwin_cursor_address(here),
                              shmwin_cursor_address(there), bytes);
}

// Nothing is written before the process has shown, by its identity, that it is the right one.
static bool try_out(const struct shmwin_process *process)
{
    uint64_t identity = 0;
    struct iovec here = {&identity, sizeof identity};
    struct iovec there = {(void *)process->identity.address, sizeof identity};
    return process_vm_readv(process->identity.pid, &here, 1, &there, 1, 0) == sizeof identity &&
           identity == process->identity.value &&
           process_vm_writev(process->identity.pid, &here, 1, &there, 1, 0) == sizeof identity;
}

bool shmwin_vm_is_allowed(struct shmwin_process *process)
{
    if (process->access == SHMWIN_VM_UNTRIED)
        process->access = try_out(process) ? SHMWIN_VM_ALLOWED : SHMWIN_VM_DENIED;
    return process->access == SHMWIN_VM_ALLOWED;
}
