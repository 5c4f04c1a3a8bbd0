// Gives a forked child a private copy of what its parent has mapped from a shared file.
//
// The parent makes the copy, since it may write again as soon as the child exists. Where it cannot,
// it says so on stderr; the child's stores are then still its own, but it sees the parent's later
// ones.
#pragma once

#include "shmem/memory/file.h"
#include "shmem/share/mapping.h"

struct shmwin_snapshot_part {
    struct shmwin_mapping mapping;
    char *copy;      // in memory, or NULL
    bool is_spilled; // in a file instead, for want of address space
};

// Zeroed, it is empty.
struct shmwin_snapshot {
    struct shmwin_snapshot_part *parts;
    size_t count, room;
    struct shmwin_handle spill;
    bool hides;
    bool is_blind; // the kernel did not tell where the file is mapped, so there are no parts
};

// Before the fork. If it `hides` the parts, the child does not inherit them.
void shmwin_snapshot_take(struct shmwin_snapshot *snapshot, int fd, bool hides);

// After the fork, in the parent and in the child. Both leave it empty; the second is safe in a
// signal handler.
void shmwin_snapshot_drop(struct shmwin_snapshot *snapshot);
void shmwin_snapshot_adopt(struct shmwin_snapshot *snapshot, int fd);

// Replaces the range by a copy-on-write mapping of the file.
bool shmwin_map_privately(int fd, uintptr_t start, uintptr_t end, size_t offset);
