#include "tests/mpi/support/hints.h"

#include <stdlib.h>
#include <string.h>

MPI_Info hints_create(const char *settings)
{
    MPI_Info info;
    MPI_Info_create(&info);
    char *copy = settings ? strdup(settings) : NULL;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ";");
        const char *key = strsep(&value, "=");
        CHECK_THAT(value, "\"%s\" is not key=value", key);
        MPI_Info_set(info, key, value);
    }
    free(copy);
    return info;
}

struct hint hint_of_info(MPI_Info info, const char *key)
{
    struct hint hint = {""};
    int found;
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, hint.value, &found);
    return hint;
}

struct hint hint_of_window(MPI_Win win, const char *key)
{
    MPI_Info info;
    CHECK_CLASS(MPI_Win_get_info(win, &info), MPI_SUCCESS);
    struct hint hint = hint_of_info(info, key);
    MPI_Info_free(&info);
    return hint;
}

void check_hint(const char *file, int line, MPI_Win win, const char *key, const char *expected)
{
    struct hint hint = hint_of_window(win, key);
    if (strcmp(hint.value, expected) != 0)
        check_failed(file, line, "%s is \"%s\", not \"%s\"", key, hint.value, expected);
}
