// How a call on a window fails, or gets by with a warning.
#pragma once

#include "osc_sm/windows/window/window.h"

#define SHMWIN_UNLESS_UNCHECKED "; osc_shmwin_check=false turns this check off"

// Says why `call` fails on this window, and returns `error_class`.
SHMWIN_COLD __attribute__((format(printf, 4, 5))) int
shmwin_refuse(const struct shmwin_window *window, const char *call, int error_class,
              const char *format, ...);

// The standard's rules for epochs.
enum shmwin_rule {
    SHMWIN_RULE_ACCESS,
    SHMWIN_RULE_REQUEST,
    SHMWIN_RULE_FLUSH,
    SHMWIN_RULE_UNLOCK,
    SHMWIN_RULE_UNLOCK_ALL,
    SHMWIN_RULE_COMPLETE,
    SHMWIN_RULE_RELOCK,
    SHMWIN_RULE_IGNORED_RELOCK,
    SHMWIN_RULE_OVERLAP,
    SHMWIN_RULE_FREE,
    SHMWIN_RULE_REOPEN,
    SHMWIN_RULE_CLOSE,
};

enum { SHMWIN_NO_TARGET = -1 };

// For a call that breaks `rule`. MPI_SUCCESS if it is to go ahead: with checks off, or after a
// warning, whatever the error handler. Otherwise MPI_ERR_RMA_SYNC, with a message.
int shmwin_break_rule(const struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                      int target);

// If it is set, it is called for each call that breaks a rule, with the rule in words.
extern void (*shmwin_rule_listener)(const struct shmwin_window *window, const char *call,
                                    const char *rule);
