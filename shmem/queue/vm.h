// Copies to and from another process with process_vm_*, many blocks to a system call.
#pragma once

#include "shmem/data/cursor.h"

#include <stdatomic.h>
#include <sys/uio.h>

enum { SHMWIN_VM_BLOCKS = 512 };

// Identifies a peer, whose pid may name another process if it is in another PID namespace. The
// right process has `value` in its private word at `address`.
struct shmwin_identity {
    int32_t pid;
    uintptr_t address;
    uint64_t value;
};

// In shared memory: counts the peers inside process_vm_*, and lets the owner keep them out.
struct shmwin_vm_gate {
    _Atomic uint32_t users;
};

enum shmwin_vm_access { SHMWIN_VM_UNTRIED, SHMWIN_VM_ALLOWED, SHMWIN_VM_DENIED };

struct shmwin_process {
    struct shmwin_identity identity;
    struct shmwin_vm_gate *gate; // may be NULL
    enum shmwin_vm_access access;
};

struct shmwin_vm_side {
    size_t count;
    struct iovec blocks[SHMWIN_VM_BLOCKS];
};

struct shmwin_vm_batch {
    struct shmwin_process *process;
    bool writes;
    bool has_failed;
    size_t bytes, copied; // that wait for the next system call, and that earlier ones have moved
    struct shmwin_vm_side here, there;
};

// Whether Linux lets us read and write the peer's memory, and its pid means the same here. The
// first call finds out. A later refusal ends the use of process_vm_* with it; a bad page does not.
bool shmwin_vm_is_allowed(struct shmwin_process *process);

// Keeps peers out of the memory of the caller, whose gate this is. One thread at a time.
void shmwin_vm_seal(struct shmwin_vm_gate *gate);
void shmwin_vm_unseal(struct shmwin_vm_gate *gate);

void shmwin_vm_begin(struct shmwin_vm_batch *batch, struct shmwin_process *process, bool writes);
void shmwin_vm_add(struct shmwin_vm_batch *batch, struct shmwin_cursor *here,
                   struct shmwin_cursor *there, size_t bytes);

// How many bytes have been copied. They are the first ones of all that was added.
size_t shmwin_vm_end(struct shmwin_vm_batch *batch);

// One whole batch. The cursors are left as they are.
size_t shmwin_vm_copy(struct shmwin_process *process, bool writes, const struct shmwin_cursor *here,
                      const struct shmwin_cursor *there, size_t bytes);

// The same for one run on each side, of up to 1 GiB.
size_t shmwin_vm_copy_run(struct shmwin_process *process, bool writes, uintptr_t here,
                          uintptr_t there, size_t bytes);
