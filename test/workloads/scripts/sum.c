// sum.js as a WASI command, for items of the form {"a":1,"b":2}.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long member(const char *item, const char *name) {
    const char *found = strstr(item, name);
    if (!found)
        exit(1);
    return strtol(found + strlen(name), NULL, 10);
}

int main(void) {
    char item[256] = {0};
    if (read(STDIN_FILENO, item, sizeof item - 1) < 0)
        return 1;
    printf("{\"sum\":%ld}", member(item, "\"a\":") + member(item, "\"b\":"));
    return 0;
}
