// Why Open MPI passed shmwin over, as far as a rank can tell.
#ifndef SHMWIN_COMMAND_DIAGNOSIS_H
#define SHMWIN_COMMAND_DIAGNOSIS_H

void shmwin_print_library(void);
void shmwin_print_diagnosis(void);

#endif
