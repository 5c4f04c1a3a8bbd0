#include "osc_sm/tools/journal/windows.h"

#include "osc_sm/runtime/host/alloc_mem.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"

#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

uint32_t shmwin_journal_window(int flavor)
{
    struct shmwin_journal *journal = shmwin_journal;
    uint32_t site = shmwin_caller(), index = 0;
    const char *call = shmwin_flavor_call(flavor);
    pthread_mutex_lock(&mutex);
    while (index < journal->windows && index < SHMWIN_MOST_WINDOWS - 1 &&
           (journal->window[index].site != site || strcmp(journal->window[index].call, call) != 0))
        index++;
    if (index == journal->windows) {
        struct shmwin_window_record *record = &journal->window[journal->windows++];
        record->site = index < SHMWIN_MOST_WINDOWS - 1 ? site : 0;
        snprintf(record->call, sizeof record->call, "%s", call);
    }
    pthread_mutex_unlock(&mutex);
    return index;
}

void shmwin_journal_note_request(const struct shmwin_request *request, bool spans_nodes)
{
    if (!shmwin_journal)
        return;
    struct shmwin_window_record *record =
        &shmwin_journal->window[shmwin_journal_window(request->flavor)];
    pthread_mutex_lock(&mutex);
    record->opened++;
    record->bytes += request->size;
    record->spans_nodes |= spans_nodes;
    record->is_from_alloc_mem |=
        request->flavor == MPI_WIN_FLAVOR_CREATE && shmwin_host_is_from_alloc_mem(*request->base);
    pthread_mutex_unlock(&mutex);
}

struct journaled {
    struct shmwin_layer layer;
    struct shmwin_window_record *record;
    bool was_used;
};

static bool is_wanted(const struct shmwin_window *window)
{
    (void)window;
    return shmwin_journal;
}

// It is counted now, since the job may never free it.
static void count_served(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct journaled *journaled = (struct journaled *)layer;
    journaled->record = &shmwin_journal->window[shmwin_journal_window(window->flavor)];
    pthread_mutex_lock(&mutex);
    journaled->record->served++;
    journaled->record->defer = (uint8_t)window->hints.of[SHMWIN_HINT_DEFER];
    journaled->record->checked += window->layer_memory != NULL;
    pthread_mutex_unlock(&mutex);
}

// The program can name a window only after its creation.
static void note_name(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct journaled *journaled = (struct journaled *)layer;
    const char *name = shmwin_host_window_name(window->whole);
    journaled->was_used = true;
    pthread_mutex_lock(&mutex);
    if (strcmp(name, SHMWIN_UNNAMED) != 0)
        snprintf(journaled->record->name, SHMWIN_NAME_BYTES, "%s", name);
    pthread_mutex_unlock(&mutex);
}

static void uncount_failed(struct shmwin_layer *layer)
{
    struct journaled *journaled = (struct journaled *)layer;
    pthread_mutex_lock(&mutex);
    journaled->record->served -= !journaled->was_used;
    journaled->record->checked = shmwin_min(journaled->record->checked, journaled->record->served);
    pthread_mutex_unlock(&mutex);
}

const struct shmwin_layer_class shmwin_journal_layer = {.bytes = sizeof(struct journaled),
                                                        .is_wanted = is_wanted,
                                                        .create = count_served,
                                                        .free = note_name,
                                                        .discard = uncount_failed};
