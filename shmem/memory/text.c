#include "shmem/memory/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void shmwin_read_text(const char *path, char *text, size_t capacity)
{
    text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, text, capacity - 1);
    close(fd);
    if (length > 0)
        text[length] = '\0';
}

static size_t parse_number(const char *text, size_t otherwise)
{
    char *end = NULL;
    size_t number = strtoull(text, &end, 10);
    return end == text ? otherwise : number;
}

size_t shmwin_read_number(const char *path, size_t otherwise)
{
    char text[32];
    shmwin_read_text(path, text, sizeof text);
    return parse_number(text, otherwise);
}

size_t shmwin_number_after(const char *text, const char *key, size_t otherwise)
{
    for (const char *found = strstr(text, key); found; found = strstr(found + 1, key)) {
        if (found == text || found[-1] == '\n')
            return parse_number(found + strlen(key), otherwise);
    }
    return otherwise;
}

bool shmwin_text_contains(const char *path, const char *word)
{
    char text[128];
    shmwin_read_text(path, text, sizeof text);
    return strstr(text, word);
}
