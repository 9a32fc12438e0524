// Compiles a script as the body of a function, and runs it. What is added in
// front stays on the first line, so the author's line numbers hold.

enum { JSON_NAME, DATA_NAME, INPUT_DATA_NAME, CTX_NAME, OUTPUT_NAME, NAME_COUNT };
static const char *const given_names[NAME_COUNT] = {"json", "data", "input_data", "ctx", "output"};

static JSValue script_function, empty_context, keep_output_function;
// Reads the script's variable output, which may be one that it declared itself.
static JSValue output_getter = JS_UNDEFINED;
// A Map from each rejected promise that has no handler to its reason.
static JSValue unhandled_rejections;
static bool any_rejection;

static JSValue keep_output(JSContext *ctx, JSValue this_value, int argc, JSValue *argv) {
    output_getter = JS_DupValue(ctx, argv[0]);
    return JS_UNDEFINED;
}

static void track_rejection(JSContext *ctx, JSValue promise, JSValue reason, JS_BOOL handled, void *opaque) {
    JSValue entry[] = {promise, reason};
    any_rejection = true;
    JS_FreeValue(ctx, (handled ? js_map_delete : js_map_set)(ctx, unhandled_rejections, 2, entry, 0));
}

static void prepare_scripts(void) {
    empty_context = read_json((JsonCursor) "{}", true);
    keep_output_function = JS_NewCFunction(context, keep_output, "", 1);
    unhandled_rejections = js_map_constructor(context, JS_UNDEFINED, 0, NULL, 0);
}

static JSValue compile_between(const char *before, const char *source, size_t size, const char *after) {
    DynBuf text;
    js_dbuf_init(context, &text);
    dbuf_putstr(&text, before);
    size_t start = text.size;
    dbuf_put(&text, (const uint8_t *)source, size);
    if (size >= 2 && source[0] == '#' && source[1] == '!')
        memcpy(text.buf + start, "//", 2);
    dbuf_putstr(&text, after);
    dbuf_putc(&text, 0);
    JSValue compiled = JS_Eval(context, (char *)text.buf, text.size - 1, "script", JS_EVAL_FLAG_COMPILE_ONLY);
    if (JS_IsException(compiled))
        fail_with(FAIL_COMPILE, JS_GetException(context));
    dbuf_free(&text);
    return compiled;
}

static JSFunctionBytecode *only_function_in(JSValue program) {
    JSFunctionBytecode *outer = JS_VALUE_GET_PTR(program);
    if (outer->cpool_count != 1)
        fail_with_text(FAIL_COMPILE, "SyntaxError: the script has a } that closes nothing");
    return JS_VALUE_GET_PTR(outer->cpool[0]);
}

// Says whether a top-level let, const or class would clash with a parameter.
static bool declares(JSFunctionBytecode *body, const char *name) {
    enum { BODY_SCOPE = 1 };
    JSAtom atom = JS_NewAtom(context, name);
    for (int i = 0; i < body->var_count; i++) {
        JSVarDef *variable = &body->vardefs[i];
        if (variable->var_name == atom && variable->is_lexical && variable->scope_level == BODY_SCOPE)
            return true;
    }
    return false;
}

// Compiles twice. The first time tells what the script declares and whether it
// is strict. A source that closes the function early cannot pass both times,
// since one is a declaration and the other an expression.
static void compile_script(const char *source, size_t size) {
    bool awaits = memmem(source, size, "await", 5);
    JSValue trial = compile_between(awaits ? "async function script(){" : "function script(){", source, size, "\n}");
    JSFunctionBytecode *body = only_function_in(trial);

    DynBuf head;
    js_dbuf_init(context, &head);
    dbuf_putstr(&head, awaits ? "(async function(" : "(function(");
    for (int i = 0; i < NAME_COUNT; i++)
        dbuf_printf(&head, declares(body, given_names[i]) ? "__petri_%s," : "%s,", given_names[i]);
    dbuf_putstr(&head, body->js_mode & JS_MODE_STRICT ? "__petri_keep){'use strict';" : "__petri_keep){");
    if (memmem(source, size, "output", 6))
        dbuf_putstr(&head, "__petri_keep(()=>output);");
    dbuf_putc(&head, 0);
    JS_FreeValue(context, trial);
    script_function = must(JS_EvalFunction(context, compile_between((char *)head.buf, source, size, "\n})")));
}

static JSValue settle(JSValue result) {
    JSContext *job_context;
    for (int status; (status = JS_ExecutePendingJob(context->rt, &job_context));)
        if (status < 0)
            must(JS_EXCEPTION);

    int state = JS_PromiseState(context, result);
    if (state == JS_PROMISE_REJECTED)
        fail_with(FAIL_SCRIPT, JS_PromiseResult(context, result));
    if (any_rejection) {
        struct list_head *records = &JS_VALUE_GET_OBJ(unhandled_rejections)->u.map_state->records;
        if (!list_empty(records))
            fail_with(FAIL_SCRIPT, list_entry(records->next, JSMapRecord, link)->value);
    }
    if (state == JS_PROMISE_PENDING)
        fail_with_text(FAIL_SCRIPT, "the script waits for a promise that never settles");
    return state == JS_PROMISE_FULFILLED ? JS_PromiseResult(context, result) : result;
}

static JSValue run_script(JSValue data, JSValue item_context) {
    JSValue output = JS_NewObject(context);
    JSValue arguments[] = {data, data, data, item_context, output, keep_output_function};
    JSValue result = settle(must(JS_Call(context, script_function, JS_UNDEFINED, countof(arguments), arguments)));
    if (!JS_IsUndefined(result))
        return result;
    if (JS_IsUndefined(output_getter))
        return output;
    result = JS_Call(context, output_getter, JS_UNDEFINED, 0, NULL);
    // The getter throws if the script returned before its own declaration of output.
    return JS_IsException(result) ? output : settle(result);
}
