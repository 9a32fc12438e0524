// Finds members in the compact JSON that the workloads make.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Returns the value after the first name in text, which must have one.
static const char *member(const char *text, const char *name) {
    const char *found = strstr(text, name);
    if (!found)
        exit(1);
    return found + strlen(name);
}
