// The order that messages give. A sender leaves its clock in a ring for the receiver, so messages
// carry nothing. Where a receive cannot be matched for sure, it takes a later clock than its own
// message's. These are called with the checker's mutex, and with ranks of the
// job or -1.
#pragma once

#include "shmem/base.h"

bool shmwin_messages_start(void);

// Before the send. `comm` tells this sender's communicators apart.
void shmwin_message_send(int to, int tag, uintptr_t comm);

// After a receive or a probe. `earlier` receives that are still pending may have got older
// messages.
void shmwin_message_receive(int from, int tag, size_t earlier, bool takes);
