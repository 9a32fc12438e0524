// Builds JavaScript values from validated JSON.

#include "json_scan.h"

enum { MAX_LAYOUT_KEYS = 24, LAYOUT_DEPTHS = 8 };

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

static JSValue new_escaped_string(JsonString string) {
    uint8_t *text = allocate(string.size);
    JSValue value = must(JS_NewStringLen(context, (char *)text, json_unescape(string, text)));
    release(text);
    return value;
}

JSON_INLINE JSValue new_string(JsonString string) {
    return string.plain ? js_new_string8_len(context, (const char *)string.start, string.size)
                        : new_escaped_string(string);
}

static JSValue new_wide_number(JsonCursor text, JsonNumber number) {
    if (number.kind == JSON_DOUBLE)
        return JS_NewFloat64(context, number.real);
    if (number.kind == JSON_LONG_INTEGER)
        return must(js_atof(context, (const char *)text, NULL, 10, ATOD_INT_ONLY | ATOD_TYPE_BIG_INT));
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
        end = json_scan_string(start, &string);
        value = new_string(string);
    } else if (*start <= '9') {
        JsonNumber number;
        end = json_scan_number(start, &number);
        bool small = number.kind == JSON_INTEGER && number.integer == (int32_t)number.integer &&
                     (number.integer || *start != '-');
        value = likely(small) ? JS_NewInt32(context, number.integer) : new_wide_number(start, number);
    } else {
        reader->at = start;
        value = read_nested(reader, depth);
        end = reader->at;
    }
    *at = json_skip_space(end);
    return value;
}

static JSValue read_array(Reader *reader, int depth) {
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

JSON_INLINE bool same_text(JsonString a, JsonString b) {
    if (a.size != b.size)
        return false;
    for (uint32_t i = 0; i < a.size; i++)
        if (a.start[i] != b.start[i])
            return false;
    return true;
}

static JSValue new_object(Layout *layout, const JsonString *keys, const JSValue *values, int count) {
    bool repeats = layout->shape && layout->shape->prop_count == count;
    for (int i = 0; repeats && i < count; i++)
        repeats = same_text(keys[i], layout->keys[i]);
    if (repeats) {
        JSValue object = JS_NewObjectFromShape(context, js_dup_shape(layout->shape), JS_CLASS_OBJECT);
        for (int i = 0; i < count; i++)
            JS_VALUE_GET_OBJ(object)->prop[i].u.value = values[i];
        return object;
    }

    JSValue object = JS_NewObject(context);
    for (int i = 0; i < count; i++) {
        add_member(object, keys[i], values[i]);
        layout->keys[i] = keys[i];
    }
    js_free_shape_null(context->rt, layout->shape);
    JSShape *shape = JS_VALUE_GET_OBJ(object)->shape;
    layout->shape = shape->is_hashed && shape->prop_count == count ? js_dup_shape(shape) : NULL;
    return object;
}

JSON_INLINE JSValue read_member(Reader *reader, JsonCursor *at, JsonString *key, int depth) {
    *at = json_skip_space(json_scan_string(json_skip_space(*at), key)) + 1;
    return read_value(reader, at, depth + 1);
}

static JSValue read_object(Reader *reader, int depth) {
    JsonString keys[MAX_LAYOUT_KEYS];
    JSValue values[MAX_LAYOUT_KEYS];
    int count = 0;
    JsonCursor at = json_skip_space(reader->at + 1);
    bool more = *at != '}';
    at += !more;
    for (; more && count < MAX_LAYOUT_KEYS; count++, more = *at++ == ',')
        values[count] = read_member(reader, &at, &keys[count], depth);
    JSValue object = new_object(&reader->layouts[depth % LAYOUT_DEPTHS], keys, values, count);
    for (; more; more = *at++ == ',') {
        JSValue value = read_member(reader, &at, &keys[0], depth);
        add_member(object, keys[0], value);
    }
    reader->at = at;
    return object;
}

static JSValue read_nested(Reader *reader, int depth) {
    uint8_t first = *reader->at;
    if (first != '[' && first != '{') {
        reader->at += first == 'f' ? 5 : 4;
        return first == 'n' ? JS_NULL : JS_NewBool(context, first == 't');
    }
    JSValue value = first == '[' ? read_array(reader, depth) : read_object(reader, depth);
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
