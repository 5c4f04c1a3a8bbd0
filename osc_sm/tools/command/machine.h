// What this machine offers to shmwin, and where it holds it back.
#pragma once

void shmwin_print_machine(void);
