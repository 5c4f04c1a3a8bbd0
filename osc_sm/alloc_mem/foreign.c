#include "osc_sm/alloc_mem/foreign.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

struct foreign {
    uintptr_t start, end;
    LIST_ENTRY(foreign) link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, foreign) windows;
static bool has_lost_track;

static int forget(MPI_Win win, int key, void *attribute, void *extra)
{
    (void)win, (void)key, (void)extra;
    struct foreign *window = attribute;
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(window, link);
    pthread_mutex_unlock(&mutex);
    free(window);
    return MPI_SUCCESS;
}

// The key is freed at once, which leaves the attribute working. From Open MPI 5.0 on, a key that
// stayed would keep part of the library initialised.
static void forget_when_freed(struct foreign *window, MPI_Win win)
{
    int key;
    if (PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &key, NULL) != MPI_SUCCESS)
        return;
    PMPI_Win_set_attr(win, key, window);
    PMPI_Win_free_keyval(&key);
}

void shmwin_foreign_note(const struct shmwin_request *request)
{
    struct foreign covered = {.end = UINTPTR_MAX};
    if (request->flavor == MPI_WIN_FLAVOR_CREATE) {
        covered.start = (uintptr_t)*request->base;
        covered.end = covered.start + request->size;
    } else if (request->flavor != MPI_WIN_FLAVOR_DYNAMIC) {
        return;
    }
    struct foreign *window = malloc(sizeof *window);
    pthread_mutex_lock(&mutex);
    has_lost_track |= !window;
    if (window) {
        *window = covered;
        LIST_INSERT_HEAD(&windows, window, link);
    }
    pthread_mutex_unlock(&mutex);
    if (window)
        forget_when_freed(window, request->win);
}

bool shmwin_foreign_overlaps(uintptr_t start, uintptr_t end)
{
    pthread_mutex_lock(&mutex);
    struct foreign *window = LIST_FIRST(&windows);
    while (window && (window->end <= start || end <= window->start))
        window = LIST_NEXT(window, link);
    bool overlaps = window || has_lost_track;
    pthread_mutex_unlock(&mutex);
    return overlaps;
}
