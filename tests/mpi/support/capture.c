#include "tests/mpi/support/capture.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/mpi/support/check.h"

static int real_stderr, file;

void capture_begin(void)
{
    real_stderr = dup(STDERR_FILENO);
    file = memfd_create("stderr", 0);
    CHECK(real_stderr >= 0 && file >= 0);
    CHECK(dup2(file, STDERR_FILENO) >= 0);
}

const char *capture_end(void)
{
    static char text[1 << 14];
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    CHECK(dup2(real_stderr, STDERR_FILENO) >= 0 && length >= 0);
    close(real_stderr);
    close(file);
    text[length] = '\0';
    return text;
}
