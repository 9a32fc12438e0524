// Enters and leaves functions.

// The interpreter has checked the stack, with a margin for this.
static force_inline JSValue call_native(JSValue function, JSValue this_value, int count, JSValue *arguments) {
    JSObject *object = JS_VALUE_GET_OBJ(function);
    int magic = object->u.cfunc.magic, convention = object->u.cfunc.cproto;
    JSCFunctionType code = object->u.cfunc.c_function;
    if (convention == JS_CFUNC_f_f && count && is_number(arguments[0]))
        return JS_NewFloat64(NULL, code.f_f(as_double(arguments[0])));
    if (convention > JS_CFUNC_generic_magic || count < object->u.cfunc.length)
        return js_call_c_function(context, function, this_value, count, arguments, 0);

    JSRuntime *runtime = context->rt;
    JSStackFrame frame;
    frame.js_mode = 0;
    frame.cur_func = function;
    frame.prev_frame = runtime->current_stack_frame;
    runtime->current_stack_frame = &frame;
    JSValue result = convention == JS_CFUNC_generic ? code.generic(context, this_value, count, arguments)
                                                    : code.generic_magic(context, this_value, count, arguments, magic);
    runtime->current_stack_frame = frame.prev_frame;
    return result;
}

static no_inline JSValue call_other(JSValue function, JSValue this_value, int count, JSValue *arguments) {
    if (is_of_class(function, JS_CLASS_C_FUNCTION))
        return call_native(function, this_value, count, arguments);
    return JS_CallInternal(context, function, this_value, JS_UNDEFINED, count, arguments, 0);
}

static force_inline JSValue call_from_script(JSValue function, JSValue this_value, int count, JSValue *arguments) {
    if (is_of_class(function, JS_CLASS_BYTECODE_FUNCTION))
        return JS_CallInternal(context, function, this_value, JS_UNDEFINED, count, arguments, 0);
    return call_other(function, this_value, count, arguments);
}

// With JS_CALL_FLAG_GENERATOR, function points to the state of a suspended call.
static JSValue JS_CallInternal(JSContext *ctx, JSValue function, JSValue this_value, JSValue new_target, int count,
                               JSValue *arguments, int flags) {
    JSRuntime *runtime = ctx->rt;
    JSStackFrame new_frame, *frame = &new_frame;
    JSValue *slots;
    const Step *step;
    Call call;
    call.state = CALL_GOES_ON;
    call.argc = count;
    call.argv = arguments;
    call.new_target = new_target;
    call.this_obj = this_value;

    if (likely(is_of_class(function, JS_CLASS_BYTECODE_FUNCTION))) {
        call.var_refs = JS_VALUE_GET_OBJ(function)->u.func.var_refs;
        JSFunctionBytecode *code = call.b = JS_VALUE_GET_OBJ(function)->u.func.function_bytecode;
        step = code->steps;
        int named = code->arg_count, variables = named + code->var_count, given = min_int(count, named);
        size_t size = (variables + code->stack_size) * sizeof(JSValue);
        if (js_check_stack_overflow(runtime, size))
            return JS_ThrowStackOverflow(ctx);
        slots = __builtin_alloca(size);
        frame->js_mode = code->js_mode;
        frame->arg_count = named;
        init_list_head(&frame->var_ref_list);
        frame->var_buf = slots + named;
        frame->arg_buf = slots;
        frame->cur_func = function;
#pragma clang loop unroll(disable)
        for (int i = 0; i < variables; i++)
            slots[i] = i < given ? hold(arguments[i]) : JS_UNDEFINED;
        call.sf = frame;
        frame->prev_frame = runtime->current_stack_frame;
        runtime->current_stack_frame = frame;
    } else if (flags & JS_CALL_FLAG_GENERATOR) {
        JSAsyncFunctionState *suspended = JS_VALUE_GET_PTR(function);
        call.sf = frame = &suspended->frame;
        call.var_refs = JS_VALUE_GET_OBJ(frame->cur_func)->u.func.var_refs;
        call.b = JS_VALUE_GET_OBJ(frame->cur_func)->u.func.function_bytecode;
        call.pc = frame->cur_pc;
        call.sp = frame->cur_sp;
        frame->cur_sp = NULL; // which says that it is running
        frame->prev_frame = runtime->current_stack_frame;
        runtime->current_stack_frame = frame;
        if (suspended->throw_flag)
            run_opcode(&call, true);
        slots = frame->var_buf;
        step = step_at(call.b, call.pc);
    } else {
        JSClassCall *call_class =
            JS_IsObject(function) ? runtime->class_array[JS_VALUE_GET_OBJ(function)->class_id].call : NULL;
        return call_class ? call_class(ctx, function, this_value, count, arguments, flags)
                          : JS_ThrowTypeError(ctx, "not a function");
    }

    if (likely(call.state == CALL_GOES_ON))
        interpret(&call, slots, step);

    frame = call.sf;
    if (unlikely(call.state == CALL_SUSPENDED)) {
        frame->cur_pc = call.pc;
        frame->cur_sp = call.sp;
    } else {
        if (unlikely(!list_empty(&frame->var_ref_list)))
            close_var_refs(context->rt, frame);
        let_go_all(slots, call.sp);
    }
    context->rt->current_stack_frame = frame->prev_frame;
    return call.result;
}

// Most sorts of numbers are by (a, b) => a - b or b - a, whose one step needs no frame.
static JSValue call_comparator(JSValue function, JSValue pair[2]) {
    if (is_number(pair[0]) && is_number(pair[1]) && is_of_class(function, JS_CLASS_BYTECODE_FUNCTION)) {
        const JSFunctionBytecode *code = JS_VALUE_GET_OBJ(function)->u.func.function_bytecode;
        const Step *step = code->steps;
        if (step->kind == STEP_SUBTRACT && step->destination == TO_CALLER && arguments_in_slots(code) == 2 &&
            (step->x | step->y) == sizeof(JSValue))
            return operate(step, STEP_SUBTRACT, *slot(pair, step->x), *slot(pair, step->y));
    }
    return JS_Call(context, function, JS_UNDEFINED, 2, pair);
}
