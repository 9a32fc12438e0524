// A WASI command that does what its item, a JSON string, names.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int runs;

static int descend(int depth) {
    static int (*volatile again)(int) = descend;
    return again(depth + 1) + 1;
}

// The compiler turns this into SIMD instructions.
static int positive_sum(int count) {
    float *values = malloc(count * sizeof(float));
    for (int i = 0; i < count; i++)
        values[i] = i % 3 - 1;
    __asm__ volatile("" ::"r"(values) : "memory");
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] > 0 ? i : 0;
    return sum;
}

int main(void) {
    char order[32] = {0};
    if (scanf("\"%31[a-z]", order) != 1)
        return 2;
    fprintf(stderr, "asked to %s\n", order);
    if (!strcmp(order, "count"))
        printf("{\n  \"runs\": %d,\n  \"sum\": %d\n}\n", ++runs, positive_sum(1000));
    if (!strcmp(order, "open"))
        puts(access("probe.c", R_OK) == 0 || access("/", F_OK) == 0 ? "true" : "false");
    if (!strcmp(order, "babble"))
        puts("not JSON");
    if (!strcmp(order, "sleep"))
        sleep(100);
    if (!strcmp(order, "abort"))
        abort();
    if (!strcmp(order, "recurse"))
        return descend(0);
    while (!strcmp(order, "flood"))
        fwrite((char[4096]){' '}, 1, 4096, stdout);
    for (void *volatile kept; !strcmp(order, "allocate");)
        kept = malloc(1 << 20);
    return 0;
}
