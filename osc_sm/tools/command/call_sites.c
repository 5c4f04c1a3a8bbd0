#include "osc_sm/tools/command/call_sites.h"

#include "osc_sm/tools/command/symbols.h"
#include "osc_sm/tools/command/text.h"

#include <err.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// How much a frame's name tells the user, from the most to the least.
enum worth { OWN_LINE, OWN_FUNCTION, OF_LIBRARY, WORTHS };

// A frame of a journal. It has a name for each inlined call.
struct frame {
    const char *file;
    uint32_t offset;
    bool is_main;
    size_t count;
    struct name {
        const char *text;
        enum worth worth;
    } names[SHMWIN_MOST_INLINED];
};

// Sets, as trees of tsearch.
static void *frames, *texts, *stacks;

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int by_address(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : strcmp(a->file, b->file);
}

static int by_frames(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct shmwin_stack));
}

// The set's item that equals this one. If there is none, a copy of this one is added.
static void *intern(const void *item, size_t bytes, void **set,
                    int (*compare)(const void *, const void *))
{
    void **found = tfind(item, set, compare);
    if (!found && !(found = tsearch(shmwin_keep(item, bytes), set, compare)))
        err(EXIT_FAILURE, "cannot write the report");
    return *found;
}

// Whether the path is that of an installed header, library or Python module, and so not the user's
// code. Our own libraries count too, since they appear in the stacks of the program's threads.
static bool is_installed(const char *path)
{
    static const char *const patterns[] = {"?(/usr|/usr/local)/@(include|lib|lib64)/*",
                                           "*/include/c++/*",
                                           "/opt/*/include/*",
                                           "*/lib/@(gcc|clang|python3*)/*",
                                           "*/@(site|dist)-packages/*",
                                           "*/libshmwin_*",
                                           "<frozen *"};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static void add_name(struct frame *frame, const char *text, enum worth worth)
{
    frame->names[frame->count++] =
        (struct name){intern(text, strlen(text) + 1, &texts, by_text), worth};
}

static void add_line(struct frame *frame, struct shmwin_line line)
{
    add_name(frame, shmwin_text("%s:%d", basename(line.path), line.number),
             is_installed(line.path) || is_installed(frame->file) ? OF_LIBRARY : OWN_LINE);
}

static void name_instruction(struct frame *frame)
{
    struct shmwin_symbol symbol = shmwin_symbol_at(frame->file, frame->offset);
    const char *function = symbol.function,
               *address = shmwin_text("%s+%#x", basename(frame->file), frame->offset);
    frame->is_main = function && (!strcmp(function, "main") || !strcmp(function, "MAIN__"));
    for (size_t i = 0; i < symbol.lines; i++)
        add_line(frame, symbol.line[i]);
    if (!symbol.lines)
        add_name(frame, function ? shmwin_text("%s (%s)", function, address) : address,
                 symbol.is_weak || is_installed(frame->file) ? OF_LIBRARY : OWN_FUNCTION);
}

static const struct frame *name_frame(const struct shmwin_journal *journal, struct shmwin_frame at)
{
    struct frame key = {.file = journal->file[at.file], .offset = at.offset};
    struct frame *frame = intern(&key, sizeof key, &frames, by_address);
    if (!frame->count && at.is_line)
        add_line(frame, (struct shmwin_line){frame->file, (int)at.offset});
    else if (!frame->count)
        name_instruction(frame);
    return frame;
}

static struct shmwin_stack frames_worth(const struct shmwin_journal *journal,
                                        const struct shmwin_site *site, enum worth worth)
{
    struct shmwin_stack stack = {0};
    for (size_t i = 0; i < shmwin_min(site->depth, SHMWIN_SITE_DEPTH); i++) {
        if (site->frame[i].file >= SHMWIN_MOST_FILES)
            continue;
        const struct frame *frame = name_frame(journal, site->frame[i]);
        for (size_t j = 0; j < frame->count && stack.depth < SHMWIN_STACK_DEPTH; j++)
            if (frame->names[j].worth == worth)
                stack.frames[stack.depth++] = frame->names[j].text;
        if (frame->is_main)
            break;
    }
    return stack;
}

const struct shmwin_stack *shmwin_site_stack(const struct shmwin_journal *journal, uint32_t site)
{
    static const struct shmwin_stack unknown = {1, {"an unknown call site"}};
    for (enum worth worth = 0; journal && site < journal->sites && worth < WORTHS; worth++) {
        struct shmwin_stack stack = frames_worth(journal, &journal->site[site], worth);
        if (stack.depth)
            return intern(&stack, sizeof stack, &stacks, by_frames);
    }
    return &unknown;
}

const char *shmwin_site_name(const struct shmwin_journal *journal, uint32_t site)
{
    return shmwin_site_stack(journal, site)->frames[0];
}

const char *shmwin_window_site(const struct shmwin_journal *journal, uint32_t window)
{
    return shmwin_site_name(journal, window < journal->windows ? journal->window[window].site : 0);
}
