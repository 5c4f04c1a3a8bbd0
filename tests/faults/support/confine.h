// Restrictions that containers and hardened systems put on a process. None can be undone.
#pragma once

#include <stdbool.h>

// A seccomp filter makes the system call fail with EPERM.
void confine_deny_call(int number);

// Among processes that have called this, none may trace another or open its descriptors.
void confine_hide(void);

// Continues under a user id that no account has. Needs root; returns whether it worked.
bool confine_become_stranger(void);
