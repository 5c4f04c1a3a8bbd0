// Windows are known by the site that created them. These are thread-safe, and need a journal.
#pragma once

#include "osc_sm/windows/window/window.h"

// The index of the record for a window that the caller is creating.
uint32_t shmwin_journal_window(int flavor);

// For every window of the program, before it is known who will serve it.
void shmwin_journal_note_opened(const struct shmwin_request *request, bool spans_nodes);

void shmwin_journal_note_served(const struct shmwin_window *window);

// The program names a window when it has got it.
void shmwin_journal_note_name(const struct shmwin_window *window);
