// The race checker in the ranks, from osc_init to osc_finalize. It does nothing without "shmwin
// check".
#ifndef OSC_SM_CHECK_CHECK_H
#define OSC_SM_CHECK_CHECK_H

void shmwin_check_start(void);
void shmwin_check_stop(void);

#endif
