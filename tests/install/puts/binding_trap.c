// Preloaded, it breaks Open MPI's own MPI_Put, so that a process which runs that says so and ends.
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void on_trap(int signal)
{
    static const char text[] = "the binding ran\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) < 0 ? signal : 3);
}

__attribute__((constructor)) static void break_binding(void)
{
#ifdef __x86_64__
    static const unsigned char illegal[] = {0x0f, 0x0b};
#else
    static const unsigned char illegal[4];
#endif
    if (!getenv("OMPI_COMM_WORLD_RANK"))
        return;
    char *binding = dlsym(dlopen("libmpi.so.40", RTLD_LAZY), "PMPI_Put");
    size_t page = (size_t)getpagesize();
    if (!binding ||
        mprotect(binding - (uintptr_t)binding % page, page, PROT_READ | PROT_WRITE | PROT_EXEC))
        abort();
    memcpy(binding, illegal, sizeof illegal);
    signal(SIGILL, on_trap);
}
