#include "osc_sm/tools/journal/windows.h"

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
        record->is_exposed = !shmwin_flavor_allocates(flavor);
        snprintf(record->call, sizeof record->call, "%s", call);
    }
    pthread_mutex_unlock(&mutex);
    return index;
}

void shmwin_journal_note_opened(const struct shmwin_request *request, bool spans_nodes)
{
    struct shmwin_window_record *record =
        &shmwin_journal->window[shmwin_journal_window(request->flavor)];
    pthread_mutex_lock(&mutex);
    record->opened++;
    record->bytes += request->size;
    record->spans_nodes |= spans_nodes;
    pthread_mutex_unlock(&mutex);
}

void shmwin_journal_note_served(const struct shmwin_window *window)
{
    pthread_mutex_lock(&mutex);
    shmwin_journal->window[window->record].served++;
    shmwin_journal->window[window->record].checked += window->annex != NULL;
    pthread_mutex_unlock(&mutex);
}

void shmwin_journal_note_name(const struct shmwin_window *window)
{
    const char *name = shmwin_host_window_name(window->whole);
    pthread_mutex_lock(&mutex);
    if (strcmp(name, SHMWIN_UNNAMED) != 0)
        snprintf(shmwin_journal->window[window->record].name, SHMWIN_NAME_BYTES, "%s", name);
    pthread_mutex_unlock(&mutex);
}
