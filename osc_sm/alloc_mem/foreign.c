#include "osc_sm/alloc_mem/foreign.h"

#include "osc_sm/runtime/host/watch.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

struct foreign {
    const void *win;
    uintptr_t start, end;
    LIST_ENTRY(foreign) link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, foreign) windows;
static bool has_lost_track;

static void forget(void *win)
{
    pthread_mutex_lock(&mutex);
    for (struct foreign *window = LIST_FIRST(&windows), *next; window; window = next) {
        next = LIST_NEXT(window, link);
        if (window->win == win) {
            LIST_REMOVE(window, link);
            free(window);
        }
    }
    pthread_mutex_unlock(&mutex);
}

void shmwin_foreign_note(const struct shmwin_request *request)
{
    int flavor = request->flavor;
    if (flavor != MPI_WIN_FLAVOR_CREATE && flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return;
    struct foreign *window = malloc(sizeof *window);
    pthread_mutex_lock(&mutex);
    has_lost_track |= !window;
    if (window) {
        uintptr_t base = flavor == MPI_WIN_FLAVOR_CREATE ? (uintptr_t)*request->base : 0;
        *window =
            (struct foreign){request->win,
                             base,
                             flavor == MPI_WIN_FLAVOR_CREATE ? base + request->size : UINTPTR_MAX,
                             {0}};
        LIST_INSERT_HEAD(&windows, window, link);
        shmwin_host_watch_window(request->win, forget);
    }
    pthread_mutex_unlock(&mutex);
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
