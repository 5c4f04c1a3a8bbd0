// Linked into sanitized programs. Open MPI unloads its plug-ins before the leak check, which could
// then not tell their frames from ours.
#include <dlfcn.h>

int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
