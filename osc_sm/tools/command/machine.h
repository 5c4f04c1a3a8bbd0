// The part of "shmwin info" that says what this node offers, and which of its limits hold shmwin
// back.
#pragma once

void shmwin_print_machine(void);
