// What shmwin tells the user on stderr: always one line.
#ifndef SHMWIN_MESSAGE_H
#define SHMWIN_MESSAGE_H

#include "shmem/base.h"

enum { SHMWIN_MESSAGE_BYTES = 512 };

#define SHMWIN_UNLESS_UNCHECKED "; osc_shmwin_check=false turns this check off"

struct shmwin_window;

SHMWIN_COLD __attribute__((format(printf, 1, 2))) void shmwin_say(const char *format, ...);

// Says why `call` fails on this window, and returns `error_class`.
SHMWIN_COLD __attribute__((format(printf, 4, 5))) int
shmwin_refuse(const struct shmwin_window *window, const char *call, int error_class,
              const char *format, ...);

#endif
