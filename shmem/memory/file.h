// Nameless files of shared memory. Functions return a negative errno on failure; see failure.h.
#pragma once

#include "shmem/base.h"

// The size of a sparse file that has an offset for every address.
#define SHMWIN_ADDRESS_SPACE ((size_t)1 << 57)

// What another process needs to open a file, for as long as its creator keeps `fd` open.
struct shmwin_handle {
    uint64_t id; // random, never 0
    int32_t pid;
    int32_t fd;
};

// Returns the descriptor of a new sparse file, which only this user can open and nobody can shrink.
int shmwin_file_create(size_t bytes, struct shmwin_handle *handle);

// The same in a directory of a tmpfs that no path leads to. Such a file cannot be sealed against
// shrinking, so all who grow it must ask for the same size.
int shmwin_file_create_in(int directory, size_t bytes, struct shmwin_handle *handle);

// Returns a new descriptor. -ESRCH means that the handle names something else here, as it does in
// another PID namespace; that file is left untouched.
int shmwin_file_open(struct shmwin_handle handle);

// Makes the file at least `bytes` long. Any number of processes may do so at once.
int shmwin_file_grow(int fd, size_t bytes);

// Copies the file's bytes from `start` to `end` to zeroed memory, which stays untouched where the
// file has holes.
bool shmwin_file_read(int fd, size_t start, size_t end, char *to);

// The same, but to the same offsets of another file.
bool shmwin_file_copy(int fd, size_t start, size_t end, int to);

// Gives the memory of a range back to the system.
bool shmwin_file_erase(int fd, size_t start, size_t end);
