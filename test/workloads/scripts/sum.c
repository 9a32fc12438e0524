// sum.js as a WASI command, for items of the form {"a":1,"b":2}.
#include "member.h"

int main(void) {
    char item[256] = {0};
    if (read(STDIN_FILENO, item, sizeof item - 1) < 0)
        return 1;
    printf("{\"sum\":%ld}", atol(member(item, "\"a\":")) + atol(member(item, "\"b\":")));
    return 0;
}
