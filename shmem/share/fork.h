// Fork handlers whose child part runs before any other handler can touch the memory that it mends.
//
// pthread_atfork runs a program's earlier handlers first. So `before` hides the memory from the
// child, and a fault on it there runs `in_child` ahead of its turn.
#pragma once

#include <stdbool.h>

struct shmwin_fork_handlers {
    bool (*before)(void); // tells whether it has hidden memory
    void (*in_parent)(void);
    void (*in_child)(void); // may run in a signal handler
};

// Once, and the handlers must last.
bool shmwin_fork_register(const struct shmwin_fork_handlers *handlers);
