// Builds JavaScript values from validated JSON.

#include "json_scan.h"

enum { MAX_LAYOUT_KEYS = 24, LAYOUT_DEPTHS = 16 };

// The keys and shape of the last object at one depth. Records in an array nearly
// always repeat them, and then need no atom or shape looked up.
typedef struct {
    JSShape *shape;
    JsonString keys[MAX_LAYOUT_KEYS];
} Layout;

typedef struct {
    JsonCursor at;
    bool freeze;
    Layout layouts[LAYOUT_DEPTHS];
} Reader;

static JSValue read_nested(Reader *reader, int depth);

JSON_INLINE JsonCursor scan_string(JsonCursor quote, JsonString *string) {
    JsonCursor end = skip_plain_text(quote + 1);
    if (unlikely(*end != '"'))
        return json_scan_string(quote, string);
    *string = (JsonString){quote + 1, end - quote - 1, true};
    return end + 1;
}

static JSValue new_escaped_string(JsonString string) {
    if (!memchr(string.start, '\\', string.size))
        return must(JS_NewStringLen(context, (const char *)string.start, string.size));
    uint8_t *text = allocate(string.size);
    JSValue value = must(JS_NewStringLen(context, (char *)text, json_unescape(string, text)));
    release(text);
    return value;
}

JSON_INLINE JSValue new_string(JsonString string) {
    if (likely(string.plain && string.size <= FEW_BYTES))
        return new_short_string(string.start, string.size);
    return string.plain ? js_new_string8_len(context, (const char *)string.start, string.size)
                        : new_escaped_string(string);
}

static JSValue new_wide_number(JsonCursor text, JsonNumber number) {
    if (number.kind == JSON_DOUBLE)
        return JS_NewFloat64(context, number.real);
    if (number.kind == JSON_LONG_INTEGER) {
        JSValue integer = js_atof(context, (const char *)text, NULL, 10, ATOD_INT_ONLY | ATOD_TYPE_BIG_INT);
        if (JS_IsException(integer))
            fail_with_text(FAIL_SCRIPT, "an integer has more than 310,000 digits, the most that a BigInt holds");
        return integer;
    }
    if (number.integer > MAX_SAFE_INTEGER || number.integer < -MAX_SAFE_INTEGER)
        return JS_NewBigInt64(context, number.integer);
    return __JS_NewFloat64(context, number.integer ? (double)number.integer : -0.0);
}

// Reads the value at *at, and leaves *at on the comma or bracket that follows.
JSON_INLINE JSValue read_value(Reader *reader, JsonCursor *at, int depth) {
    JsonCursor start = json_skip_space(*at), end;
    JSValue value;
    if (*start == '"') {
        JsonString string;
        end = scan_string(start, &string);
        value = new_string(string);
    } else if (*start <= '9') {
        JsonNumber number;
        end = json_scan_number(start, &number);
        bool small = number.kind == JSON_INTEGER && number.integer == (int32_t)number.integer &&
                     (number.integer || *start != '-');
        value = likely(small) ? JS_NewInt32(context, number.integer) : new_wide_number(start, number);
    } else if (*start != '[' && *start != '{') {
        end = start + (*start == 'f' ? 5 : 4);
        value = *start == 'n' ? JS_NULL : JS_NewBool(context, *start == 't');
    } else {
        reader->at = start;
        value = read_nested(reader, depth);
        end = reader->at;
    }
    *at = json_skip_space(end);
    return value;
}

static no_inline JSValue read_array(Reader *reader, int depth) {
    JSValue *values = NULL;
    uint32_t count = 0, capacity = 0;
    JsonCursor at = json_skip_space(reader->at + 1);
    if (*at == ']') {
        at++;
    } else {
        do {
            if (unlikely(count == capacity)) {
                capacity += capacity < 4096 ? capacity + 4 : capacity / 2;
                values = reallocate(values, capacity * sizeof(JSValue));
            }
            values[count++] = read_value(reader, &at, depth + 1);
        } while (*at++ == ',');
    }
    reader->at = at;
    return new_array(values, count, capacity);
}

// Defines an own property, also for "__proto__". A repeated key keeps its last value.
static void add_member(JSValue object, JsonString key, JSValue value) {
    JSAtom atom = key.plain ? JS_NewAtomLen(context, (const char *)key.start, key.size)
                            : JS_NewAtomStr(context, JS_VALUE_GET_STRING(new_escaped_string(key)));
    if (find_own_property1(JS_VALUE_GET_OBJ(object), atom))
        JS_DefinePropertyValue(context, object, atom, value, JS_PROP_C_W_E);
    else
        add_property(context, JS_VALUE_GET_OBJ(object), atom, JS_PROP_C_W_E)->u.value = value;
    JS_FreeAtom(context, atom);
}

static JSValue repeat_layout(const Layout *layout, const JSValue *values, int count) {
    JSValue object = JS_NewObjectFromShape(context, js_dup_shape(layout->shape), JS_CLASS_OBJECT);
    memcpy(JS_VALUE_GET_OBJ(object)->prop, values, count * sizeof(JSValue));
    return object;
}

// Makes an object with the layout's keys, which are new, and gives the layout its shape.
static JSValue renew_layout(Layout *layout, const JSValue *values, int count) {
    JSValue object = JS_NewObject(context);
    for (int i = 0; i < count; i++)
        add_member(object, layout->keys[i], values[i]);
    js_free_shape_null(context->rt, layout->shape);
    JSShape *shape = JS_VALUE_GET_OBJ(object)->shape;
    layout->shape = shape->is_hashed && shape->prop_count == count ? js_dup_shape(shape) : NULL;
    return object;
}

JSON_INLINE JSValue read_after_key(Reader *reader, JsonCursor *at, int depth) {
    *at = json_skip_space(*at) + 1;
    return read_value(reader, at, depth + 1);
}

static JSValue read_object(Reader *reader, Layout *layout, int depth) {
    JSValue values[MAX_LAYOUT_KEYS];
    int count = 0, expected = layout->shape ? layout->shape->prop_count : -1;
    JsonCursor at = json_skip_space(reader->at + 1);
    bool more = *at != '}';
    at += !more;
    for (; more && count < MAX_LAYOUT_KEYS; count++, more = *at++ == ',') {
        JsonString *key = &layout->keys[count];
        at = json_skip_space(at);
        if (count < expected && same_bytes(at + 1, key->start, key->size + 1)) { // with the closing quote
            at += key->size + 2;
        } else {
            expected = -1;
            at = scan_string(at, key);
        }
        values[count] = read_after_key(reader, &at, depth);
    }
    JSValue object = count == expected ? repeat_layout(layout, values, count) : renew_layout(layout, values, count);
    for (; more; more = *at++ == ',') {
        JsonString key;
        at = json_scan_string(json_skip_space(at), &key);
        add_member(object, key, read_after_key(reader, &at, depth));
    }
    reader->at = at;
    return object;
}

static no_inline JSValue read_deep_object(Reader *reader, int depth) {
    Layout layout = {NULL};
    JSValue object = read_object(reader, &layout, depth);
    js_free_shape_null(context->rt, layout.shape);
    return object;
}

static JSValue read_nested(Reader *reader, int depth) {
    JSValue value = *reader->at == '['      ? read_array(reader, depth)
                    : depth < LAYOUT_DEPTHS ? read_object(reader, &reader->layouts[depth], depth)
                                            : read_deep_object(reader, depth);
    if (reader->freeze)
        JS_FreeValue(context, must(js_object_seal(context, JS_UNDEFINED, 1, &value, TRUE)));
    return value;
}

static JSValue read_json(JsonCursor text, bool freeze) {
    Reader reader;
    reader.freeze = freeze;
    for (int i = 0; i < LAYOUT_DEPTHS; i++)
        reader.layouts[i].shape = NULL;
    JSValue value = read_value(&reader, &text, 0);
    for (int i = 0; i < LAYOUT_DEPTHS; i++)
        js_free_shape_null(context->rt, reader.layouts[i].shape);
    return value;
}
