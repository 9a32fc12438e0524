// Short cuts for regular expressions whose methods no script has replaced. These
// make no match objects, which cost more than most matches do.

// The properties of RegExp.prototype as they were at start-up.
static JSProperty *built_in_methods;
static int built_in_method_count;

static void remember_regexp_methods(void) {
    JSValue prototype = context->class_proto[JS_CLASS_REGEXP];
    // This makes each method and holds it for good, so that no other function can take its address.
    js_object_getOwnPropertyDescriptors(context, JS_UNDEFINED, 1, &prototype);
    built_in_method_count = JS_VALUE_GET_OBJ(prototype)->shape->prop_count;
    size_t size = built_in_method_count * sizeof(JSProperty);
    built_in_methods = memcpy(allocate(size), JS_VALUE_GET_OBJ(prototype)->prop, size);
}

// Gives the compiled pattern of such an expression, or NULL.
static const uint8_t *plain_pattern(JSValue value) {
    JSObject *regexp = JS_VALUE_GET_OBJ(value), *prototype = JS_VALUE_GET_OBJ(context->class_proto[JS_CLASS_REGEXP]);
    // Its one property is lastIndex.
    if (!is_of_class(value, JS_CLASS_REGEXP) || regexp->shape->proto != prototype || regexp->shape->prop_count != 1 ||
        !(regexp->shape->prop[0].flags & JS_PROP_WRITABLE) || JS_VALUE_GET_TAG(regexp->prop[0].u.value) != JS_TAG_INT ||
        prototype->shape->prop_count != built_in_method_count)
        return NULL;
    for (int i = 0; i < built_in_method_count; i++)
        if (prototype->prop[i].u.value != built_in_methods[i].u.value)
            return NULL;
    return regexp->u.regexp.bytecode->u.str8;
}

static JSValue plain_regexp_flags(JSValue regexp) {
    static const uint8_t flags[] = {LRE_FLAG_INDICES, LRE_FLAG_GLOBAL,  LRE_FLAG_IGNORECASE, LRE_FLAG_MULTILINE,
                                    LRE_FLAG_DOTALL,  LRE_FLAG_UNICODE, LRE_FLAG_STICKY};
    const uint8_t *pattern = plain_pattern(regexp);
    if (!pattern)
        return NOT_COMMON;
    char letters[countof(flags)];
    int count = 0, set = lre_get_flags(pattern);
    for (int i = 0; i < countof(flags); i++)
        if (set & flags[i])
            letters[count++] = "dgimsuy"[i];
    return js_new_string8_len(context, letters, count);
}

// The matches of a pattern in a text, one after another.
typedef struct {
    const uint8_t *pattern;
    JSString *text;
    int flags;
    // Where the last match lies, and where to look for the next.
    int start, end, position;
    uint8_t *captures[2 * UINT8_MAX];
} Search;

static bool start_search(Search *search, JSValue regexp, JSValue text) {
    if (!is_flat_string(text) || !(search->pattern = plain_pattern(regexp)))
        return false;
    search->text = JS_VALUE_GET_STRING(text);
    search->flags = lre_get_flags(search->pattern);
    search->position = 0;
    return !(search->flags & LRE_FLAG_STICKY);
}

static int index_in_text(const Search *search, const uint8_t *at) {
    return (at - search->text->u.str8) >> search->text->is_wide_char;
}

static bool find_match(Search *search) {
    JSString *text = search->text;
    if (search->position > text->len || lre_exec(search->captures, search->pattern, text->u.str8, search->position,
                                                 text->len, text->is_wide_char, context) != 1)
        return false;
    search->start = index_in_text(search, search->captures[0]);
    search->position = search->end = index_in_text(search, search->captures[1]);
    if (search->start == search->end)
        search->position = string_advance_index(text, search->end, search->flags & LRE_FLAG_UNICODE);
    return true;
}

static JSValue captured_text(const Search *search, int group) {
    const uint8_t *start = search->captures[2 * group], *end = search->captures[2 * group + 1];
    return start && end ? js_sub_string(context, search->text, index_in_text(search, start), index_in_text(search, end))
                        : JS_UNDEFINED;
}

static JSValue test_plain_regexp(JSValue regexp, JSValue text) {
    Search search;
    if (!start_search(&search, regexp, text) || (search.flags & LRE_FLAG_GLOBAL))
        return NOT_COMMON;
    return JS_NewBool(context, find_match(&search));
}

// The engine has set lastIndex to 0 before it calls the two below with a global expression.

static JSValue match_plain_regexp(JSValue regexp, JSValue text) {
    Search search;
    if (!start_search(&search, regexp, text) || !(search.flags & LRE_FLAG_GLOBAL))
        return NOT_COMMON;
    if (!find_match(&search))
        return JS_NULL;
    JSValue matches = JS_NewArray(context);
    do
        append(matches, captured_text(&search, 0));
    while (find_match(&search));
    return matches;
}

static JSValue replace_plain_regexp(JSValue regexp, JSValue text, JSString *replacement) {
    Search search;
    if (string_indexof_char(replacement, '$', 0) >= 0 || !start_search(&search, regexp, text))
        return NOT_COMMON;
    if (!find_match(&search))
        return hold(text);
    StringBuffer result;
    string_buffer_init(context, &result, search.text->len);
    int copied = 0;
    do {
        string_buffer_concat(&result, search.text, copied, search.start);
        string_buffer_concat(&result, replacement, 0, replacement->len);
        copied = search.end;
    } while ((search.flags & LRE_FLAG_GLOBAL) && find_match(&search));
    string_buffer_concat(&result, search.text, copied, search.text->len);
    return string_buffer_end(&result);
}

static JSValue split_by_plain_regexp(JSValue regexp, JSValue text) {
    Search search;
    if (!start_search(&search, regexp, text) || !search.text->len)
        return NOT_COMMON;
    JSValue pieces = JS_NewArray(context);
    int taken = 0;
    while (find_match(&search) && search.start < search.text->len) {
        if (search.end == taken)
            continue;
        append(pieces, js_sub_string(context, search.text, taken, search.start));
        for (int group = 1; group < lre_get_capture_count(search.pattern); group++)
            append(pieces, captured_text(&search, group));
        taken = search.position = search.end;
    }
    append(pieces, js_sub_string(context, search.text, taken, search.text->len));
    return pieces;
}
