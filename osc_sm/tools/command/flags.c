#include "osc_sm/tools/command/flags.h"

#include "osc_sm/tools/check/library/wrapped.h"
#include "osc_sm/tools/command/installation.h"
#include "osc_sm/tools/command/options.h"
#include "shmem/base.h"

#include <err.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOR_GNU "--param=tsan-distinguish-volatile=1"
// The linker's --wrap would miss a memcpy that the compiler has built in or that _FORTIFY_SOURCE
// has renamed.
#define FOR_C " -fno-builtin -U_FORTIFY_SOURCE"
// GCC warns that ThreadSanitizer does not follow fences, which we do.
#define FOR_GCC FOR_GNU FOR_C " -Wno-tsan"
#define WRAP(name) ",--wrap=" #name
#define WRAP_LOCK(name, parameters, arguments) WRAP(name)

// A word of a file's name. Other makers' names only end like GCC's, as icc and pgcc do.
#define WORD(words) "?(*[!a-z])@(" words ")?([!a-z]*)"

static const struct {
    const char *pattern, *flags;
} compilers[] = {
    {"*clang*", "-fno-sanitize-link-runtime -mllvm -tsan-distinguish-volatile "
                "-Wno-unused-command-line-argument" FOR_C},
    {WORD("gfortran|mpifort|mpif90|mpif77"), FOR_GNU},
    {WORD("gcc|g++|cc|c++|mpicc|mpic++|mpicxx"), FOR_GCC},
};

static int finish(void)
{
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// Open MPI's wrappers run the compiler that such a variable names.
static bool is_clang_behind(const char *name, const char *wrapper, const char *variable)
{
    const char *compiler = getenv(variable);
    return compiler && strstr(compiler, "clang") && matches(name, wrapper);
}

// Loops are not unrolled, since each copy of the body would be a call site of its own, which the
// checker would follow over all of the same memory.
int shmwin_print_compiler_flags(char *compiler)
{
    const char *name = compiler ? basename(compiler) : "mpicc";
    if (is_clang_behind(name, WORD("mpicc"), "OMPI_CC") ||
        is_clang_behind(name, WORD("mpic++|mpicxx"), "OMPI_CXX"))
        name = "clang";
    for (size_t i = 0; i < SHMWIN_COUNT_OF(compilers); i++) {
        if (matches(name, compilers[i].pattern)) {
            printf("-g -fsanitize=thread -fno-plt -fno-unroll-loops %s\n", compilers[i].flags);
            return finish();
        }
    }
    errx(SHMWIN_EXIT_USAGE, "--cflags takes gcc, g++, gfortran or clang, not \"%s\"", compiler);
}

int shmwin_print_linker_flags(void)
{
    struct shmwin_installation installation;
    char library[PATH_MAX];
    if (!shmwin_installation_find(&installation))
        return EXIT_FAILURE;
    shmwin_installation_library(&installation, "check", library);
    const char *directory = dirname(library);
    if (strpbrk(directory, " \t\n,*?["))
        errx(EXIT_FAILURE, "a shell would take %s apart; install shmwin under a plainer name",
             directory);
    // The wrapped functions are looked up at run time, so their libraries must stay linked.
    printf("-L%s -Wl,-rpath,%s -Wl,--no-as-needed -lshmwin_check -Wl%s%s%s\n", directory, directory,
           SHMWIN_STRING_FUNCTIONS(WRAP) SHMWIN_OTHER_WRAPPED_FUNCTIONS(WRAP),
           SHMWIN_LOCKING_FUNCTIONS(WRAP_LOCK),
           SHMWIN_GOMP_CHUNKED_LOOPS(WRAP) SHMWIN_GOMP_RUNTIME_LOOPS(WRAP)
               SHMWIN_GOMP_BARRIERS(WRAP) SHMWIN_GOMP_CANCELLABLE_BARRIERS(WRAP));
    return finish();
}
