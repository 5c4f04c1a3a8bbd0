// Reads the small text files of /proc and /sys, without allocating.
#pragma once

#include "shmem/base.h"

// Fills `text` with as much of the file as fits. It is empty if the file cannot be read.
void shmwin_read_text(const char *path, char *text, size_t capacity);

// The number that a file starts with, or `otherwise`.
size_t shmwin_read_number(const char *path, size_t otherwise);

// The number on the line that starts with `key`, or `otherwise`.
size_t shmwin_number_after(const char *text, const char *key, size_t otherwise);

// Whether a file of one short line has `word` in it.
bool shmwin_text_contains(const char *path, const char *word);
