// Hands a descriptor to a process that cannot open it through /proc, over an abstract Unix socket.
// Both ends must belong to one user and one network namespace. Sending does not wait for the
// receiver, nor receiving for a sender. Functions return a negative errno on failure.
#pragma once

#include "shmem/base.h"

// Returns a socket, which the caller closes, and the address (never 0) under which it receives.
int shmwin_fd_passing_listen(uint64_t *address);

// Leaves a copy of `fd` at the address.
int shmwin_fd_passing_send(uint64_t address, int fd);

// Returns the descriptor that was left at the socket, or -EAGAIN if there is none yet.
int shmwin_fd_passing_receive(int listener);
