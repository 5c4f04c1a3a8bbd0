// What this machine offers to shmwin, and where it holds it back.
#ifndef SHMWIN_COMMAND_OFFER_H
#define SHMWIN_COMMAND_OFFER_H

void shmwin_print_offer(void);

#endif
