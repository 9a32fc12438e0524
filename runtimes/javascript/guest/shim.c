// The JavaScript guest. QuickJS and the shim are one translation unit, so that
// the shim can use the engine's internals and the compiler can inline across both.
//
// This directory takes an item in and its result out. interpreter/ replaces the
// engine's loop, builtins/ has short cuts for its built-in functions, and
// patches/ makes the engine call them through engine.h.

#include <stdbool.h>

#include "host.h"

#include "allocator.h"

static struct JSContext *context;

#include "quickjs.c"

#undef malloc
#undef free
#undef realloc

#include "values.c"

#include "builtins/strings.c"
#include "builtins/numbers.c"
#include "builtins/records.c"
#include "builtins/regexps.c"

#include "interpreter/step.h"
#include "interpreter/bytecode.c"
#include "interpreter/translate.c"
#include "interpreter/properties.c"
#include "interpreter/operators.c"
#include "interpreter/interpret.c"
#include "interpreter/call.c"

#include "failure.c"
#include "read_json.c"
#include "write_json.c"
#include "builtins/json.c"
#include "reply.c"
#include "helpers.c"
#include "natives.c"
#include "script.c"

static uint8_t *take_input(size_t data_size, size_t context_size) {
    uint8_t *input = allocate(data_size + context_size + 2);
    host_read_input(input);
    return input;
}

// Takes the prelude, a function expression, as data and the helpers' names as context.
GUEST_EXPORT("start") void start(size_t prelude_size, size_t names_size, uint64_t seed) {
    static const JSMallocFunctions functions = {allocate_for_runtime, NULL, NULL, usable_size};
    JSRuntime *runtime = JS_NewRuntime2(&functions, NULL);
    // The margin is for the C functions that do not check.
    JS_SetMaxStackSize(runtime, STACK_BYTES - (128 << 10));
    JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
    context = JS_NewContext(runtime);

    uint8_t *input = take_input(prelude_size, names_size);
    JS_SetStripInfo(runtime, JS_STRIP_DEBUG);
    JSValue prelude = must(JS_Eval(context, (char *)input, prelude_size, "petri", JS_EVAL_TYPE_GLOBAL));
    JS_SetStripInfo(runtime, 0);
    JSValue natives = new_natives();
    add_helpers(read_json(input + prelude_size + 1, false));
    must(JS_Call(context, prelude, JS_UNDEFINED, 1, &natives));
    prepare_scripts();
    remember_regexp_methods();
    JS_RunGC(runtime);
}

GUEST_EXPORT("load") void load(size_t source_size, size_t unused, uint64_t seed) {
    uint8_t *source = take_input(source_size, 0);
    compile_script((char *)source, source_size);
    release(source);
    shapes_to_keep = MAX_KEPT_SHAPES;
    forget_free_blocks();
}

GUEST_EXPORT("run") void run(size_t data_size, size_t context_size, uint64_t seed) {
    context->random_state = seed | 1;
    JS_SetGCThreshold(context->rt, SIZE_MAX); // the input has no garbage
    size_t before_input = allocated_bytes;
    uint8_t *input = take_input(data_size, context_size);
    JSValue data = read_json(input, false);
    JsonCursor item_context = json_skip_space(input + data_size + 1);
    JSValue read_only = *item_context == '{' ? read_json(item_context, true) : empty_context;
    release(input);
    // A collection touches every object, and so dirties every page. Most items end first.
    JS_SetGCThreshold(context->rt, allocated_bytes + (allocated_bytes - before_input) / 2 + (4 << 20));
    write_result(run_script(data, read_only));
}
