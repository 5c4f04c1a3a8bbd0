// What the ranks have found of their windows' pages, summed and put into words.
#pragma once

#include "osc_sm/tools/journal/format.h"

// The sum describes the largest windows that it has been given, and has the fault time of all.
void shmwin_add_page_use(struct shmwin_page_record *sum, const struct shmwin_page_record *record);

// Each is a clause for the screen.
const char *shmwin_describe_page_size(const struct shmwin_page_record *sum);
const char *shmwin_describe_numa_nodes(const struct shmwin_page_record *sum);
