#include "tests/core/support/support.h"

#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

static bool has_skipped;

void verdict_note_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
    has_skipped = true;
}

int verdict_exit_status(int failures)
{
    if (failures)
        return EXIT_FAILURE;
    return has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
