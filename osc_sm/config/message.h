// What shmwin tells the user on stderr: always one line.
#ifndef SHMWIN_CONFIG_MESSAGE_H
#define SHMWIN_CONFIG_MESSAGE_H

#include "shmem/base.h"

enum { SHMWIN_MESSAGE_BYTES = 512 };

SHMWIN_COLD __attribute__((format(printf, 1, 2))) void shmwin_say(const char *format, ...);

#endif
