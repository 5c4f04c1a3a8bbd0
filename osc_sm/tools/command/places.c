#include "osc_sm/tools/command/places.h"

#include "osc_sm/tools/command/program.h"
#include "osc_sm/tools/command/text.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct place {
    const char *file;
    uint64_t offset;
    const char *name;
};

static void *places, *names;

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int by_place(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : strcmp(a->file, b->file);
}

static const void *enter(const void *item, void **tree, int (*compare)(const void *, const void *))
{
    const void **found = item ? tsearch(item, tree, compare) : NULL;
    if (!found)
        err(EXIT_FAILURE, "cannot write the report");
    return *found;
}

// nm prints "name type value size". It is slow to start, so the last file's tables are kept.
static const char *symbols_of(const char *file, bool are_dynamic)
{
    static const char *last_file[2];
    static char *symbols[2];
    if (!last_file[are_dynamic] || strcmp(last_file[are_dynamic], file) != 0) {
        free(symbols[are_dynamic]);
        last_file[are_dynamic] = file;
        symbols[are_dynamic] = shmwin_program_output(
            (char *[]){"nm", "--portability", are_dynamic ? "--dynamic" : "--defined-only",
                       (char *)file, NULL});
    }
    return symbols[are_dynamic];
}

// In a stripped file, addr2line names the last exported function before any address.
static bool is_in_a_symbol(const struct place *place, bool is_dynamic)
{
    for (const char *line = symbols_of(place->file, is_dynamic); line;
         line = strchr(line + 1, '\n')) {
        const char *type = strchr(line, ' ');
        char *size;
        if (!type)
            break;
        if (type[1] && strchr("TtWw", type[1])) {
            uint64_t value = strtoul(type + 2, &size, 16);
            if (size[0] == ' ' && size[1] != '\n' &&
                place->offset - value < strtoul(size, NULL, 16))
                return true;
        }
    }
    return false;
}

// addr2line prints a line for the function, and one with "file:line (remark)" or question marks.
static const char *name_in_object(const struct place *place)
{
    char *offset = shmwin_text("%#lx", place->offset), *rest;
    char *output = shmwin_program_output(
        (char *[]){"addr2line", "-C", "-f", "-e", (char *)place->file, offset, NULL});
    char *function = NULL, *source = NULL;
    for (char *line = output ? strtok_r(output, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        function = source;
        source = line;
    }
    char *colon = function ? strrchr(source, ':') : NULL;
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    if (line > 0) {
        *colon = '\0';
        return shmwin_text("%s:%ld", basename(source), line);
    }
    return function && *function != '?' &&
                   (is_in_a_symbol(place, false) || is_in_a_symbol(place, true))
               ? shmwin_text("%s (%s+%s)", function, basename(place->file), offset)
               : shmwin_text("%s+%s", basename(place->file), offset);
}

const char *shmwin_place_name(const struct shmwin_journal *journal, uint32_t site)
{
    if (!journal || site == 0 || site >= journal->sites ||
        journal->site[site].file >= SHMWIN_MOST_FILES)
        return "an unknown place";
    const struct shmwin_site *where = &journal->site[site];
    struct place key = {journal->file[where->file], where->offset, NULL};
    struct place **known = tfind(&key, &places, by_place), *place;
    if (known)
        return (*known)->name;
    key.name = enter(where->is_line ? shmwin_text("%s:%lu", basename(key.file), key.offset)
                                    : name_in_object(&key),
                     &names, by_text);
    if ((place = malloc(sizeof *place)))
        *place = key;
    enter(place, &places, by_place);
    return key.name;
}

const char *shmwin_window_place(const struct shmwin_journal *journal, uint32_t window)
{
    return shmwin_place_name(journal, window < journal->windows ? journal->window[window].site : 0);
}
