// Copies and fills a few bytes in place. wazero calls out to Go's memmove for the
// bulk instructions, once to copy and several times to fill, which is slow for
// the short strings and small blocks that QuickJS mostly has.
// The build includes this before every file.
#pragma once

#include <stdint.h>
#include <string.h>

enum { FEW_BYTES = 64 };

// volatile keeps the compiler from turning the loops back into bulk instructions.
typedef volatile uint64_t __attribute__((aligned(1), may_alias)) Word;
typedef volatile uint32_t __attribute__((aligned(1), may_alias)) HalfWord;

static __attribute__((noinline)) void *copy_bytes(void *into, const void *from, size_t size) {
    volatile uint8_t *out = into;
    const uint8_t *in = from;
    if (size > FEW_BYTES)
        return memcpy(into, from, size);
    if (size >= 8) {
        for (size_t i = 0; i < size - 8; i += 8)
            *(Word *)(out + i) = *(Word *)(in + i);
        *(Word *)(out + size - 8) = *(Word *)(in + size - 8);
    } else if (size >= 4) {
        *(HalfWord *)out = *(HalfWord *)in;
        *(HalfWord *)(out + size - 4) = *(HalfWord *)(in + size - 4);
    } else {
        for (size_t i = 0; i < size; i++)
            out[i] = in[i];
    }
    return into;
}

static __attribute__((noinline)) void *fill_bytes(void *into, int byte, size_t size) {
    if (byte || size % 4 || size > 4 * FEW_BYTES)
        return memset(into, byte, size);
    for (size_t i = 0; i < size; i += 4)
        *(HalfWord *)((uint8_t *)into + i) = 0;
    return into;
}

#define memcpy(into, from, size) (__builtin_constant_p(size) ? memcpy(into, from, size) : copy_bytes(into, from, size))
#define memset(into, byte, size) (__builtin_constant_p(size) ? memset(into, byte, size) : fill_bytes(into, byte, size))
