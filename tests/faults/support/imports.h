// The dynamic imports of the plug-ins that this process has loaded.
#pragma once

#include <stdint.h>

// Returns the address to call in place of the import, or 0 to leave it.
typedef uintptr_t import_chooser(const char *name);

// Returns the number of plug-ins found.
int imports_redirect(import_chooser *choose);
