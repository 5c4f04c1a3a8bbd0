// What shmwin tells the user on stderr: always one line.
#pragma once

#include "shmem/base.h"

enum { SHMWIN_MESSAGE_BYTES = 512 };

SHMWIN_COLD __attribute__((format(printf, 1, 2))) void shmwin_say(const char *format, ...);
