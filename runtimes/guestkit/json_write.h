// Writes the item's result. It goes to the host in pieces, so the output limit
// stops a huge one early and the guest needs no memory for it.
#pragma once

#include "json_scan.h"

enum { JSON_MAX_DEPTH = 512, JSON_BUFFER_SIZE = 16 << 10 };

static uint8_t json_buffer[JSON_BUFFER_SIZE];
static uint8_t *json_end = json_buffer;

static __attribute__((unused)) void json_flush(void) {
    host_output(json_buffer, json_end - json_buffer);
    json_end = json_buffer;
}

// Makes room for a few bytes, and returns where they go.
JSON_INLINE uint8_t *json_room(size_t size) {
    if (__builtin_expect(json_end + size > json_buffer + JSON_BUFFER_SIZE, 0))
        json_flush();
    return json_end;
}

JSON_INLINE void json_write_byte(uint8_t c) {
    *json_room(1) = c;
    json_end++;
}

JSON_INLINE void json_write_raw(const void *text, size_t size) {
    if (size > JSON_BUFFER_SIZE) {
        json_flush();
        host_output(text, size);
        return;
    }
    memcpy(json_room(size), text, size);
    json_end += size;
}

#define json_write_literal(text) json_write_raw(text, sizeof(text) - 1)

static __attribute__((unused)) void json_write_integer(int64_t value) {
    uint8_t *out = json_room(NUMBER_TEXT_SIZE);
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *out = '-';
    out += value < 0;
    int digits = 1;
    for (uint64_t next = 10; digits < 19 && next <= magnitude; next *= 10)
        digits++;
    json_end = out + digits;
    for (; digits > 0; magnitude /= 10)
        out[--digits] = '0' + magnitude % 10;
}

// Writes the shortest text that reads back as the same double: 2 for 2.0.
JSON_INLINE void json_write_double(double finite) {
    uint8_t *out = json_room(NUMBER_TEXT_SIZE);
    json_end = out + host_format_number(finite, out);
}

// The most bytes that one character takes, as in \u001f.
enum { JSON_CHARACTER_SIZE = 6 };

static __attribute__((unused)) uint8_t *json_put_special(uint8_t *out, uint32_t c) {
    if (c >= 0x80)
        return json_put_utf8(out, json_is_surrogate(c) ? 0xfffd : c);
    *out++ = '\\';
    uint8_t letter = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c >= ' ' ? c : 'u';
    *out++ = letter;
    if (letter == 'u') {
        *out++ = '0';
        *out++ = '0';
        *out++ = '0' + (c >> 4);
        *out++ = "0123456789abcdef"[c & 15];
    }
    return out;
}

// Writes a string of code units that are each width bytes wide: Latin-1, UTF-16
// or UTF-32. Half a surrogate pair becomes U+FFFD.
JSON_INLINE void json_write_string(const void *units, size_t count, int width) {
#define UNIT(i)                                                                                                        \
    (width == 1   ? ((const uint8_t *)units)[i]                                                                        \
     : width == 2 ? ((const uint16_t *)units)[i]                                                                       \
                  : ((const uint32_t *)units)[i])
    enum { PIECE = 256 };
    json_write_byte('"');
    for (size_t i = 0; i < count;) {
        uint8_t *out = json_room(PIECE * JSON_CHARACTER_SIZE);
        for (size_t end = count - i > PIECE ? i + PIECE : count; i < end; i++) {
            uint32_t c = UNIT(i);
            if (__builtin_expect(c - ' ' < 0x60 && c != '"' && c != '\\', 1)) {
                *out++ = c;
                continue;
            }
            if (width > 1 && i + 1 < count && json_is_pair(c, UNIT(i + 1))) {
                i++;
                c = json_join_pair(c, UNIT(i));
            }
            out = json_put_special(out, c);
        }
        json_end = out;
    }
    json_write_byte('"');
#undef UNIT
}
