#include "osc_sm/runtime/config/value.h"

#include "osc_sm/runtime/config/message.h"
#include "shmem/share/regions.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { LONGEST_VALUE = 63 };

static long find_word(const char *const *words, const char *clean)
{
    for (long i = 0; words[i]; i++)
        if (!strcmp(words[i], clean))
            return i;
    return -1;
}

static long parse_word(const struct shmwin_syntax *syntax, const char *clean)
{
    return find_word(syntax->words, clean);
}

// As Open MPI reads its own switches.
static long parse_truth(const struct shmwin_syntax *syntax, const char *clean)
{
    (void)syntax;
    long index = find_word(WORDS("false", "true", "0", "1", "no", "yes", "off", "on", "f", "t", "n",
                                 "y", "disabled", "enabled"),
                           clean);
    return index < 0 ? index : index % 2;
}

static long parse_word_or_truth(const struct shmwin_syntax *syntax, const char *clean)
{
    long truth = parse_truth(syntax, clean);
    return parse_word(syntax, truth < 0 ? clean : shmwin_truth_syntax.words[truth]);
}

static long parse_defer(const struct shmwin_syntax *syntax, const char *clean)
{
    long truth = parse_truth(syntax, clean);
    return truth < 0 ? parse_word(syntax, clean) : truth ? SHMWIN_DEFER_WRITES : SHMWIN_DEFER_NONE;
}

// For words of which the first means off, and the second on.
static long parse_word_or_switch(const struct shmwin_syntax *syntax, const char *clean)
{
    long truth = parse_truth(syntax, clean);
    return truth < 0 ? parse_word(syntax, clean) : truth;
}

static long parse_number(const struct shmwin_syntax *syntax, const char *clean)
{
    char *end;
    errno = 0;
    long number = strtol(clean, &end, 10);
    return isdigit((unsigned char)*clean) && !*end && !errno && number <= syntax->most ? number
                                                                                       : -1;
}

static long parse_exponent(const struct shmwin_syntax *syntax, const char *clean)
{
    long number = parse_number(syntax, clean);
    return number > 0 && !(number & (number - 1)) ? __builtin_ctzl((unsigned long)number) : -1;
}

static long parse_ordering(const struct shmwin_syntax *syntax, const char *clean)
{
    long set = parse_word(syntax, clean);
    if (set >= 0)
        return set;
    char list[LONGEST_VALUE + 1], *rest;
    snprintf(list, sizeof list, "%s", clean);
    set = 0;
    for (char *word = strtok_r(list, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
        long bit = parse_word(syntax, word);
        if (bit <= 0)
            return -1;
        set |= bit;
    }
    return set ? set : -1;
}

const struct shmwin_syntax
    shmwin_truth_syntax = {parse_truth, WORDS("false", "true"), 0, "true or false"},
    shmwin_zero_size_syntax = {parse_word, WORDS("address", "null"), 0, "address or null"},
    shmwin_placement_syntax = {parse_word, WORDS("auto", "first_touch", "local", "interleave"), 0,
                               "auto, first_touch, local or interleave"},
    shmwin_auto_syntax = {parse_word_or_truth, WORDS("auto", "true", "false"), 0,
                          "auto, true or false"},
    shmwin_check_syntax = {parse_word_or_truth, WORDS("false", "true", "strict"), 0,
                           "true, false or strict"},
    shmwin_help_syntax = {parse_word_or_truth, WORDS("false", "true", "force"), 0,
                          "true, false or force"},
    shmwin_defer_syntax = {parse_defer, WORDS("writes", "all", "none"), 0, "writes, all or none"},
    shmwin_collectives_syntax = {parse_word_or_switch, WORDS("none", "exact", "all"), 0,
                                 "exact, all or none"},
    shmwin_main_memory_syntax = {parse_word, WORDS("system", "mpi"), 0, NULL},
    shmwin_route_syntax = {parse_word,
                           WORDS("direct", "mixed", "queued", "per_region", "direct,network",
                                 "mixed,network", "queued,network", "per_region,network"),
                           0, NULL},
    shmwin_version_syntax = {parse_word, WORDS(SHMWIN_VERSION), 0, NULL},
    shmwin_accumulate_ops_syntax = {parse_word, WORDS("same_op_no_op", "same_op"), 0,
                                    "same_op_no_op or same_op"},
    shmwin_ordering_syntax = {parse_ordering,
                              WORDS("none", "rar", "raw", "rar,raw", "war", "rar,war", "raw,war",
                                    "rar,raw,war", "waw", "rar,waw", "raw,waw", "rar,raw,waw",
                                    "war,waw", "rar,war,waw", "raw,war,waw", "rar,raw,war,waw"),
                              0, "none, or a list of rar, raw, war and waw"},
    shmwin_alignment_syntax = {parse_exponent, NULL, INT64_MAX, "a power of two"},
    shmwin_seconds_syntax = {parse_number, NULL, 1000000000,
                             "a whole number of seconds, or 0 for never"},
    shmwin_microseconds_syntax = {parse_number, NULL, 1000000000,
                                  "a whole number of microseconds, up to 1000000000"},
    shmwin_priority_syntax = {parse_number, NULL, 1000000, "a number from 0 to 1000000"},
    shmwin_region_count_syntax = {parse_number, NULL, SHMWIN_REGIONS_MOST,
                                  "a number from 0 to 16777216"};

long shmwin_value_parse(const struct shmwin_syntax *syntax, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length > LONGEST_VALUE)
        return -1;
    char clean[LONGEST_VALUE + 1];
    for (size_t i = 0; i < length; i++) // not tolower, which depends on the program's locale
        clean[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    clean[length] = 0;
    return syntax->parse(syntax, clean);
}

bool shmwin_value_is(const char *text, const char *word)
{
    return shmwin_value_parse(&(struct shmwin_syntax){parse_word, WORDS(word), 0, NULL}, text) == 0;
}

const char *shmwin_value_text(const struct shmwin_syntax *syntax, long value, char *buffer)
{
    if (syntax->words)
        return syntax->words[value];
    snprintf(buffer, SHMWIN_NUMBER_TEXT, "%lu", 1UL << value);
    return buffer;
}

void shmwin_value_warn(const struct shmwin_syntax *syntax, const char *prefix, const char *name,
                       const char *text)
{
    shmwin_say("ignoring %s%s=\"%.100s\": the value must be %s", prefix, name, text,
               syntax->allowed);
}
