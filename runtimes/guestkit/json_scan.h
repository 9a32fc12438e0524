// Scans JSON that the host has validated, and that ends in NUL. Nothing is
// checked again; each language builds its own values from these pieces.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "host.h"

#define JSON_INLINE static inline __attribute__((always_inline, unused))

typedef const uint8_t *JsonCursor;

JSON_INLINE JsonCursor json_skip_space(JsonCursor at) {
    while (__builtin_expect(*at <= ' ' && *at, 0))
        at++;
    return at;
}

// The text between a string's quotes.
typedef struct {
    JsonCursor start;
    uint32_t size;
    // Plain text is ASCII without escapes, and can be copied as it is.
    bool plain;
} JsonString;

// Takes the opening quote, and returns what follows the closing one.
JSON_INLINE JsonCursor json_scan_string(JsonCursor at, JsonString *string) {
    JsonCursor start = ++at;
    uint32_t seen = 0;
    for (uint32_t c; (c = *at) != '"'; at++) {
        seen |= c;
        if (__builtin_expect(c == '\\', 0)) {
            seen |= 0x80;
            at++;
        }
    }
    *string = (JsonString){start, at - start, seen < 0x80};
    return at + 1;
}

JSON_INLINE uint8_t *json_put_utf8(uint8_t *out, uint32_t c) {
    if (c < 0x80) {
        *out++ = c;
        return out;
    }
    if (c < 0x800) {
        *out++ = 0xc0 | c >> 6;
    } else {
        if (c < 0x10000) {
            *out++ = 0xe0 | c >> 12;
        } else {
            *out++ = 0xf0 | c >> 18;
            *out++ = 0x80 | (c >> 12 & 0x3f);
        }
        *out++ = 0x80 | (c >> 6 & 0x3f);
    }
    *out++ = 0x80 | (c & 0x3f);
    return out;
}

JSON_INLINE bool json_is_surrogate(uint32_t c) { return c >> 11 == 0xd800 >> 11; }
JSON_INLINE bool json_is_pair(uint32_t high, uint32_t low) { return high >> 10 == 0x36 && low >> 10 == 0x37; }
JSON_INLINE uint32_t json_join_pair(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

JSON_INLINE uint32_t json_hex4(JsonCursor at) {
    uint32_t value = 0;
    for (int i = 0; i < 4; i++)
        value = value << 4 | (at[i] <= '9' ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    return value;
}

// Writes the string as UTF-8, which is never longer than its JSON, and returns
// the size. Half a surrogate pair becomes U+FFFD.
static __attribute__((unused)) size_t json_unescape(JsonString string, uint8_t *into) {
    static const char escapes[] = "b\bf\fn\nr\rt\t\"\"\\\\//";
    uint8_t *out = into;
    for (JsonCursor at = string.start, end = at + string.size; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (at[1] != 'u') {
            *out++ = strchr(escapes, at[1])[1];
            at += 2;
        } else {
            uint32_t c = json_hex4(at + 2);
            at += 6;
            if (at[0] == '\\' && at[1] == 'u' && json_is_pair(c, json_hex4(at + 2))) {
                c = json_join_pair(c, json_hex4(at + 2));
                at += 6;
            }
            out = json_put_utf8(out, json_is_surrogate(c) ? 0xfffd : c);
        }
    }
    return out - into;
}

typedef struct {
    // A long integer has more than 18 digits, and is left for the caller to read.
    enum { JSON_INTEGER, JSON_LONG_INTEGER, JSON_DOUBLE } kind;
    int64_t integer;
    double real;
} JsonNumber;

// Takes the number's first byte, and returns what follows its last.
JSON_INLINE JsonCursor json_scan_number(JsonCursor start, JsonNumber *number) {
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    bool negative = *start == '-';
    JsonCursor digits = start + negative, at = digits;
    uint64_t mantissa = 0;
    uint32_t digit;
    for (; (digit = *at - '0') < 10; at++)
        mantissa = mantissa * 10 + digit;
    if (*at != '.' && (*at | 0x20) != 'e') {
        number->kind = at - digits > 18 ? JSON_LONG_INTEGER : JSON_INTEGER;
        number->integer = negative ? -mantissa : mantissa;
        return at;
    }
    number->kind = JSON_DOUBLE;
    JsonCursor fraction = at + 1;
    if (*at == '.')
        for (at++; (digit = *at - '0') < 10; at++)
            mantissa = mantissa * 10 + digit;
    if ((*at | 0x20) == 'e') {
        for (at += 2; (uint32_t)(*at - '0') < 10;)
            at++;
    } else if (at - digits <= 16) {
        // Up to 15 digits and a power of ten are both exact, so one division rounds rightly.
        double real = (double)(int64_t)mantissa / powers[at - fraction];
        number->real = negative ? -real : real;
        return at;
    }
    number->real = host_parse_number(start, at - start);
    return at;
}
