// Compares, scans and makes strings. These may read up to seven bytes past the
// end of a text, which the allocators' own records leave room for.

// A long string may be a rope instead.
static force_inline bool is_flat_string(JSValue value) { return JS_VALUE_GET_TAG(value) == JS_TAG_STRING; }

static force_inline bool same_bytes(const uint8_t *a, const uint8_t *b, size_t size) {
    for (; size >= 8; size -= 8, a += 8, b += 8)
        if (*(Word *)a != *(Word *)b)
            return false;
    return !((*(Word *)a ^ *(Word *)b) & ~(~0ull << 8 * size));
}

static bool same_string(const JSString *a, const JSString *b) {
    if (a == b || a->len != b->len)
        return a == b;
    if (a->is_wide_char != b->is_wide_char)
        return !js_string_memcmp(a, 0, b, 0, a->len);
    return same_bytes(a->u.str8, b->u.str8, a->len << a->is_wide_char);
}

// Finds the first byte that JSON does not have as it is: a quote, a backslash, a control or one beyond ASCII.
static force_inline const uint8_t *skip_plain_text(const uint8_t *at) {
    const uint64_t each = 0x0101010101010101;
    for (;; at += 8) {
        // A byte's top bit is set if it is already, or if the subtraction borrows.
        uint64_t word = *(Word *)at;
        uint64_t found =
            (word | (word - ' ' * each) | ((word ^ '"' * each) - each) | ((word ^ '\\' * each) - each)) & 0x80 * each;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

static force_inline bool is_plain_text(const JSString *string) {
    return !string->is_wide_char && skip_plain_text(string->u.str8) == string->u.str8 + string->len;
}

// Makes a short string a word at a time. A small block has room for that, since its size ends in half a word.
static force_inline JSValue new_short_string(const uint8_t *latin1, uint32_t size) {
    JSString *string = allocate(sizeof(JSString) + size + 1);
    *(HalfWord *)string->u.str8 = *(HalfWord *)latin1;
    *string = (JSString){.header.ref_count = 1, .len = size};
    for (uint32_t i = 4; i < size; i += 8)
        *(Word *)(string->u.str8 + i) = *(Word *)(latin1 + i);
    string->u.str8[size] = 0;
    return JS_MKPTR(JS_TAG_STRING, string);
}

static JSValue change_ascii_case(const JSString *string, bool to_lower) {
    for (int i = 0; i < string->len; i++)
        if (string->is_wide_char || string->u.str8[i] >= 0x80)
            return NOT_COMMON;
    JSString *changed = js_alloc_string(context, string->len, 0);
    for (int i = 0, size = string->len + 1; i < size; i++) {
        uint32_t c = string->u.str8[i];
        changed->u.str8[i] = c - (to_lower ? 'A' : 'a') < 26 ? c ^ 0x20 : c;
    }
    return JS_MKPTR(JS_TAG_STRING, changed);
}
