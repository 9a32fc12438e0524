// trip.js as a WASI command.
#include "member.h"

int main(void) {
    char item[1024] = {0};
    if (read(STDIN_FILENO, item, sizeof item - 1) < 0)
        return 1;
    char vehicle = *member(item, "\"vehicle\":\"");
    double per_km = vehicle == 'c' ? 1.35 : vehicle == 'v' ? 1.9 : 0.6;
    int hour = atoi(member(item, "\"at\":\"") + 11);
    int night = hour >= 22 || hour < 6;
    double fare = 2.5 + per_km * atof(member(item, "\"km\":")) + 0.3 * atof(member(item, "\"minutes\":"));
    if (night)
        fare *= 1.25;
    for (char *toll = (char *)member(item, "\"tolls\":"); *toll != ']' && toll[1] != ']';)
        fare += strtod(toll + 1, &toll);
    if (strncmp(member(item, "\"coupon\":"), "\"SPRING", 7) == 0)
        fare *= 0.9;
    printf("[\"%c-%s\",%.9g,%.9g]", *member(item, "\"zone\":\""), night ? "night" : "day", fare,
           fare / atoi(member(item, "\"passengers\":")));
    return 0;
}
