// A sparse shared file whose offsets are this process's addresses. Any number of ranges of the
// address space can live in it for one descriptor, and neighbouring ranges are neighbours in the
// file. A forked child gets a private copy of them, as it does of ordinary memory.
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "shmem/share/file_range.h"

// Whole pages that live in the file. Ranges may overlap.
struct shmwin_backed_range {
    uintptr_t start, end;
    LIST_ENTRY(shmwin_backed_range) link;
};

struct shmwin_backing {
    pthread_mutex_t mutex;     // held around the calls below, and during a fork
    struct shmwin_handle file; // all zeros while closed
    _Atomic bool retired; // nothing is or will be shared: after a fork, or by a file-size limit
    // Under strict overcommit, the first touch of a page that the file lacks could raise SIGBUS. So
    // a range then gets all its pages when it is mapped, and keeps them.
    bool commits;
    bool has_leftovers; // pages outside all ranges are still mapped from the file
    LIST_HEAD(, shmwin_backed_range) ranges;
    int snapshot; // during a fork, the descriptor of the file's copy, or -1
    struct shmwin_backing *next;
};

// Sets up a zeroed, static backing file. Call it from a constructor, before any thread can use one.
void shmwin_backing_init(struct shmwin_backing *backing);

// Records a range, opening the file if need be, or returns NULL. The caller maps it.
struct shmwin_backed_range *shmwin_backing_add(struct shmwin_backing *backing, uintptr_t start,
                                               uintptr_t end);
void shmwin_backing_remove(struct shmwin_backed_range *range);

// A recorded range that contains all from `start` to `end`, or NULL.
struct shmwin_backed_range *shmwin_backing_find(const struct shmwin_backing *backing,
                                                uintptr_t start, uintptr_t end);

// Closes the file unless a range is left.
void shmwin_backing_close(struct shmwin_backing *backing);

// Replaces what is mapped at the range by the file.
bool shmwin_backing_map(const struct shmwin_backing *backing, uintptr_t start, uintptr_t end);

// Copies the range's memory to the file.
bool shmwin_backing_write(const struct shmwin_backing *backing, uintptr_t start, uintptr_t end);

// Tells network libraries that other pages will back a range that is mapped from a backing file.
void shmwin_backing_announce(uintptr_t start, uintptr_t end);

static inline struct shmwin_file_range shmwin_backing_range(const struct shmwin_backing *backing,
                                                            uintptr_t start, uintptr_t end)
{
    return (struct shmwin_file_range){
        .file = backing->file, .offset = start, .start = start, .end = end};
}
