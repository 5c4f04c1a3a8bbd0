// What osc_shmwin_report prints when the job ends. A window is reported by its rank 0. It gives
// facts only; advice is left to "shmwin profile".
#pragma once

#include "osc_sm/windows/layers/tally.h"
#include "osc_sm/windows/window/window.h"

// Adds a window that no rank uses any more to the summary. Thread-safe.
void shmwin_summary_note(const struct shmwin_window *window, const struct shmwin_tally *tallies);

// Counts a window that spans nodes and went to another component.
void shmwin_summary_note_declined(const struct shmwin_request *request);

// Prints the summary, if there is anything in it, and clears it.
void shmwin_summary_print(void);
