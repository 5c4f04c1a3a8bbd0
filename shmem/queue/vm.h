// Copies to and from another process with process_vm_*, many blocks to a system call.
#ifndef SHMWIN_QUEUE_VM_H
#define SHMWIN_QUEUE_VM_H

#include "shmem/queue/endpoint.h"

#include <sys/uio.h>

enum { SHMWIN_VM_BLOCKS = 512 };

struct shmwin_vm_side {
    size_t count;
    struct iovec blocks[SHMWIN_VM_BLOCKS];
};

struct shmwin_vm_batch {
    struct shmwin_connection *connection;
    bool writes;
    bool has_failed;
    size_t bytes, copied; // that wait for the next system call, and that earlier ones have moved
    struct shmwin_vm_side here, there;
};

// Whether the kernel lets us read and write the peer's memory, and its pid means the same here. The
// first call finds out. A later refusal ends the use of process_vm_* on this connection; a bad page
// does not.
bool shmwin_vm_is_allowed(struct shmwin_connection *connection);

// Keeps peers out of the memory of the caller, whose endpoint this is. One thread at a time.
void shmwin_vm_seal(struct shmwin_endpoint *endpoint);
void shmwin_vm_unseal(struct shmwin_endpoint *endpoint);

void shmwin_vm_begin(struct shmwin_vm_batch *batch, struct shmwin_connection *connection,
                     bool writes);
void shmwin_vm_add(struct shmwin_vm_batch *batch, struct shmwin_cursor *here,
                   struct shmwin_cursor *there, size_t bytes);

// How many bytes have been copied. They are the first ones of all that was added.
size_t shmwin_vm_end(struct shmwin_vm_batch *batch);

// One whole batch. The cursors are left as they are.
size_t shmwin_vm_copy(struct shmwin_connection *connection, bool writes,
                      const struct shmwin_cursor *here, const struct shmwin_cursor *there,
                      size_t bytes);

#endif
