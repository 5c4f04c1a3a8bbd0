// The values of settings and hints, as people type them: in any letter case, with spaces around.
#pragma once

#include <stdbool.h>

// A value is a number that is not negative: a word's index, a count, an exponent or a set of bits.
struct shmwin_syntax {
    long (*parse)(const struct shmwin_syntax *syntax, const char *clean); // -1 if it is bad
    const char *const *words; // the text of each value, if it is no number; ends with NULL
    long most;
    const char *allowed;
};

enum shmwin_zero_size_base { SHMWIN_ZERO_SIZE_ADDRESS, SHMWIN_ZERO_SIZE_NULL };
enum shmwin_check { SHMWIN_CHECK_OFF, SHMWIN_CHECK_ON, SHMWIN_CHECK_STRICT };
enum shmwin_defer { SHMWIN_DEFER_WRITES, SHMWIN_DEFER_ALL, SHMWIN_DEFER_NONE };
// In order, from the most cautious to the least.
enum shmwin_collectives {
    SHMWIN_COLLECTIVES_NONE,
    SHMWIN_COLLECTIVES_EXACT,
    SHMWIN_COLLECTIVES_ALL
};
// The last is added to one of the others.
enum shmwin_route_name {
    SHMWIN_DIRECT,
    SHMWIN_MIXED,
    SHMWIN_QUEUED,
    SHMWIN_PER_REGION,
    SHMWIN_AND_NETWORK
};
enum { SHMWIN_ALL_ORDERINGS = 15, SHMWIN_NUMBER_TEXT = 24 };

extern const struct shmwin_syntax shmwin_truth_syntax, shmwin_zero_size_syntax,
    shmwin_placement_syntax, shmwin_auto_syntax, shmwin_route_syntax, shmwin_version_syntax,
    shmwin_ordering_syntax, shmwin_accumulate_ops_syntax, shmwin_alignment_syntax,
    shmwin_priority_syntax, shmwin_region_count_syntax, shmwin_check_syntax, shmwin_defer_syntax,
    shmwin_help_syntax, shmwin_seconds_syntax, shmwin_microseconds_syntax,
    shmwin_main_memory_syntax, shmwin_collectives_syntax;

// Returns -1 if `text` is none of the allowed values.
long shmwin_value_parse(const struct shmwin_syntax *syntax, const char *text);

bool shmwin_value_is(const char *text, const char *word);

// For words and alignments. `buffer` has SHMWIN_NUMBER_TEXT bytes.
const char *shmwin_value_text(const struct shmwin_syntax *syntax, long value, char *buffer);

// Says that `text` is ignored, and what is allowed.
void shmwin_value_warn(const struct shmwin_syntax *syntax, const char *prefix, const char *name,
                       const char *text);
