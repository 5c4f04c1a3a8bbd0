#include "osc_sm/tools/command/suppressions.h"

#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/text.h"

#include <ctype.h>
#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_PATTERNS = 1024 };

static struct pattern {
    const char *text, *path;
    size_t line;
    bool is_used;
} patterns[MOST_PATTERNS];
static size_t count;

// A line may have a byte-order mark, a comment, or the rest of a report's line that was pasted.
static const char *pattern_in(char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    static const char *const ends[] = {" #", "\t#", ": rank "};
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line += strspn(line, " \t");
    for (size_t i = 0; i < SHMWIN_COUNT_OF(ends); i++) {
        char *end = strstr(line, ends[i]);
        if (end)
            *end = '\0';
    }
    for (size_t length = strlen(line); length && isspace((unsigned char)line[length - 1]);)
        line[--length] = '\0';
    return *line == '#' ? "" : line;
}

void shmwin_suppressions_read(const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    for (size_t number = 1; file && getline(&line, &room, file) >= 0; number++) {
        const char *text = pattern_in(line);
        if (*text && count == MOST_PATTERNS)
            errx(SHMWIN_EXIT_USAGE, "%s has more than %d patterns", path, MOST_PATTERNS);
        if (*text)
            patterns[count++] = (struct pattern){shmwin_text("%s", text), path, number, false};
    }
    if (!file || ferror(file))
        err(SHMWIN_EXIT_USAGE, "cannot read %s", path);
    free(line);
    fclose(file);
}

bool shmwin_is_suppressed(const struct shmwin_stack *stack)
{
    bool is_suppressed = false;
    for (struct pattern *pattern = patterns; pattern < patterns + count; pattern++)
        for (size_t i = 0; i < stack->depth; i++)
            if (fnmatch(pattern->text, stack->frames[i], 0) == 0)
                is_suppressed = pattern->is_used = true;
    return is_suppressed;
}

void shmwin_suppressions_show_unused(void)
{
    for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++)
        if (!pattern->is_used)
            fprintf(stderr, "shmwin: %s:%zu: the pattern \"%s\" matched no finding\n",
                    shmwin_text_printable(pattern->path), pattern->line,
                    shmwin_text_printable(pattern->text));
}
