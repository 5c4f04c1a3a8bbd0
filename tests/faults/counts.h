// What a rank spends on windows and collectives among 8, 32 and 128 ranks. Nothing may grow faster
// than the ranks, and most of it may not grow at all.
#pragma once

// For a job of 128 ranks that has had no window yet.
void costs_grow_no_faster_than_they_must(void);
