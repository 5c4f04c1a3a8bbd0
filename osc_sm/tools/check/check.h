// The race checker in the ranks, from osc_init to osc_finalize. It does nothing without "shmwin
// check".
#pragma once

void shmwin_check_start(void);
void shmwin_check_stop(void);
