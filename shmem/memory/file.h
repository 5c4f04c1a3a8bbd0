// Nameless files of shared memory. Functions return a negative errno on failure; see failure.h.
#ifndef SHMWIN_MEMORY_FILE_H
#define SHMWIN_MEMORY_FILE_H

#include "shmem/base.h"

// What another process needs to open a file, for as long as its creator keeps `fd` open.
struct shmwin_ticket {
    uint64_t id; // random, never 0
    int32_t pid;
    int32_t fd;
};

// Returns the descriptor of a new sparse file, which only this user can open and nobody can shrink.
int shmwin_file_create(size_t bytes, struct shmwin_ticket *ticket);

// Returns a new descriptor. -ESRCH means that the ticket names something else here, as it does in
// another PID namespace; that file is left untouched.
int shmwin_file_open(struct shmwin_ticket ticket);

// Makes the file at least `bytes` long. Any number of processes may do so at once.
int shmwin_file_grow(int fd, size_t bytes);

#endif
