// A sparse shared file whose offsets are this process's addresses. Any number of ranges of the
// address space can live in it for one descriptor, and neighbouring ranges are neighbours in the
// file. A forked child gets a private copy of them, as it does of ordinary memory.
#ifndef SHMWIN_SHARE_MIRROR_H
#define SHMWIN_SHARE_MIRROR_H

#include <pthread.h>
#include <sys/queue.h>

#include "shmem/share/place.h"
#include "shmem/share/snapshot.h"

// Whole pages that live in the file. Tracts may overlap.
struct shmwin_tract {
    uintptr_t start, end;
    LIST_ENTRY(shmwin_tract) link;
};

struct shmwin_mirror {
    pthread_mutex_t mutex;     // held around the calls below, and during a fork
    struct shmwin_ticket file; // all zeros while closed
    _Atomic bool retired; // nothing is or will be shared: after a fork, or by a file-size limit
    // Under strict overcommit, the first touch of a page that the file lacks could raise SIGBUS. So
    // a range then gets all its pages when it is mapped, and keeps them.
    bool commits;
    LIST_HEAD(, shmwin_tract) tracts;
    struct shmwin_snapshot snapshot; // during a fork
    struct shmwin_mirror *next;
};

// Sets up a zeroed, static mirror. Call it from a constructor, before any thread can use one.
void shmwin_mirror_init(struct shmwin_mirror *mirror);

// Records a tract, opening the file if need be, or returns NULL. The caller maps it.
struct shmwin_tract *shmwin_mirror_add(struct shmwin_mirror *mirror, uintptr_t start,
                                       uintptr_t end);
void shmwin_mirror_remove(struct shmwin_tract *tract);

// A tract that contains the range, or NULL.
struct shmwin_tract *shmwin_mirror_find(const struct shmwin_mirror *mirror, uintptr_t start,
                                        uintptr_t end);

// Closes the file unless a tract is left.
void shmwin_mirror_close(struct shmwin_mirror *mirror);

// Replaces what is mapped at the range by the file.
bool shmwin_mirror_map(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end);

// Copies the range's memory to the file.
bool shmwin_mirror_write(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end);

// Tells network libraries that other pages will back a range that is mapped from a mirror.
void shmwin_mirror_announce(uintptr_t start, uintptr_t end);

static inline struct shmwin_place shmwin_mirror_place(const struct shmwin_mirror *mirror,
                                                      uintptr_t start, uintptr_t end)
{
    return (struct shmwin_place){.file = mirror->file, .offset = start, .start = start, .end = end};
}

#endif
