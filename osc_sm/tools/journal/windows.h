// The journal's records of windows, one for each call site that creates any. Thread-safe.
#pragma once

#include "osc_sm/windows/layers/layer.h"

// The index of the record for a window that the caller is creating. It needs a journal.
uint32_t shmwin_journal_window(int flavor);

// For every window of the program, before it is known who will serve it.
void shmwin_journal_note_request(const struct shmwin_request *request, bool spans_nodes);

// Notes that shmwin has served a window, and the name that the program gave it.
extern const struct shmwin_layer_class shmwin_journal_layer;
