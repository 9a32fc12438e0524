// Short cuts for JSON.parse and JSON.stringify. They have no effects, and leave
// every error and anything unusual to the engine, which starts again.

enum { MAX_COMMON_DEPTH = 64 };

// Each skip function returns what follows a valid and common piece of JSON, or NULL.

static force_inline JsonCursor skip_blanks(JsonCursor at) {
    while (unlikely(*at <= ' ') && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

static JsonCursor skip_digits(JsonCursor at) {
    JsonCursor start = at;
    while (is_digit(*at))
        at++;
    return at > start ? at : NULL;
}

// A long integer is not common, since read_json makes a BigInt of it.
static JsonCursor skip_number(JsonCursor start) {
    JsonCursor at = start + (*start == '-');
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (!at || at - start > 15)
        return NULL;
    if (*at == '.')
        at = skip_digits(at + 1);
    return at && (*at | 0x20) != 'e' ? at : NULL;
}

// Nor are surrogates, since read_json replaces one that is alone. In UTF-8 they begin with 0xed.
static JsonCursor skip_string(JsonCursor at) {
    if (*at != '"')
        return NULL;
    for (at++; *(at = skip_plain_text(at)) != '"'; at++) {
        if (*at < ' ' || *at == 0xed)
            return NULL;
        if (*at != '\\')
            continue;
        if (*++at != 'u') {
            if (!*at || !strchr("\"\\/bfnrt", *at))
                return NULL;
        } else if (strspn((const char *)at + 1, "0123456789abcdefABCDEF") < 4 || json_is_surrogate(json_hex4(at + 1))) {
            return NULL;
        }
    }
    return at + 1;
}

static JsonCursor skip_word(JsonCursor at, const char *word) {
    while (*word)
        if (*at++ != *word++)
            return NULL;
    return at;
}

static JsonCursor skip_value(JsonCursor at, int depth) {
    uint8_t first = *(at = skip_blanks(at));
    if (first == '"')
        return skip_string(at);
    if (first <= '9')
        return skip_number(at);
    if (first != '[' && first != '{')
        return skip_word(at, first == 't' ? "true" : first == 'f' ? "false" : "null");
    uint8_t closing = first == '[' ? ']' : '}';
    if (*skip_blanks(at + 1) == closing)
        return skip_blanks(at + 1) + 1;
    do {
        if (first == '{' && (!(at = skip_string(skip_blanks(at + 1))) || *(at = skip_blanks(at)) != ':'))
            return NULL;
        if (depth == MAX_COMMON_DEPTH || !(at = skip_value(at + 1, depth + 1)))
            return NULL;
    } while (*(at = skip_blanks(at)) == ',');
    return *at == closing ? at + 1 : NULL;
}

// text is UTF-8 that ends in NUL.
static JSValue parse_common_json(const char *text, size_t size) {
    JsonCursor end = skip_value((JsonCursor)text, 0);
    return end && skip_blanks(end) == (JsonCursor)text + size ? read_json((JsonCursor)text, false) : NOT_COMMON;
}

static void put_quoted(StringBuffer *out, JSString *string) {
    if (is_plain_text(string)) {
        string_buffer_putc8(out, '"');
        string_buffer_write8(out, string->u.str8, string->len);
        string_buffer_putc8(out, '"');
    } else {
        string_buffer_concat_value_free(out, JS_ToQuotedString(context, JS_MKPTR(JS_TAG_STRING, string)));
    }
}

static bool put_json(StringBuffer *out, JSValue value, int depth) {
    if (is_flat_string(value)) {
        put_quoted(out, JS_VALUE_GET_STRING(value));
        return true;
    }
    if (JS_IsBool(value) || JS_IsNull(value) || (is_number(value) && isfinite(as_double(value))))
        return !string_buffer_concat_value(out, value);
    if (!JS_IsObject(value) || depth == MAX_COMMON_DEPTH || !JS_IsUndefined(find_field(value, JS_ATOM_toJSON)))
        return false;

    JSObject *object = JS_VALUE_GET_OBJ(value);
    bool is_array = as_fast_array(value) && get_length(value) == JS_NewInt32(context, object->u.array.count);
    if (!is_array && !is_record(object))
        return false;
    string_buffer_putc8(out, is_array ? '[' : '{');
    for (int i = 0, count = is_array ? object->u.array.count : object->shape->prop_count; i < count; i++) {
        if (i)
            string_buffer_putc8(out, ',');
        if (!is_array) {
            put_quoted(out, atom_text(object->shape->prop[i].atom));
            string_buffer_putc8(out, ':');
        }
        if (!put_json(out, is_array ? object->u.array.u.values[i] : object->prop[i].u.value, depth + 1))
            return false;
    }
    return !string_buffer_putc8(out, is_array ? ']' : '}');
}

static JSValue stringify_common_json(JSValue value) {
    StringBuffer out;
    string_buffer_init(context, &out, FEW_BYTES);
    if (put_json(&out, value, 0) || out.error_status)
        return string_buffer_end(&out);
    string_buffer_free(&out);
    return NOT_COMMON;
}
