// Lists the large cleared entries of a ledger, as ledger.json does.
#include "member.h"

int main(void) {
    static char item[2 << 20];
    if (fread(item, 1, sizeof item - 1, stdin) == 0)
        return 1;
    const char *separator = "";
    putchar('[');
    for (const char *entry = item; (entry = strchr(entry + 1, '{'));) {
        if (labs(atol(member(entry, "\"cents\":"))) > 80000 && *member(entry, "\"cleared\":") == 't') {
            const char *memo = member(entry, "\"memo\":\"");
            printf("%s\"%.10s %.*s\"", separator, member(entry, "\"day\":\""), (int)strcspn(memo, "\""), memo);
            separator = ",";
        }
    }
    putchar(']');
    return 0;
}
