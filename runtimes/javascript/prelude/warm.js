// QuickJS makes each built-in function when it is first read. Reading them all
// before the snapshot saves every item from making the ones that it uses.

const iterators = [[].values(), ""[Symbol.iterator](), new Map().values(), new Set().values(), "".matchAll(/x/g)];
const reached = new Set([globalThis, ...iterators]);
for (const object of reached) {
  const values = Object.values(Object.getOwnPropertyDescriptors(object)).map(descriptor => descriptor.value);
  for (const value of [Object.getPrototypeOf(object), ...values]) {
    const isPlainMethod = typeof value === "function" && !Object.hasOwn(value, "prototype");
    if (value === Object(value) && !isPlainMethod) reached.add(value);
  }
}

// An object gains its properties one shape at a time, and a shape that no object
// has must be built anew. These keep the steps to a closure, a match and an
// iterator's result.
const nameless = Object.defineProperty(Object.create(Function.prototype), "length", {configurable: true});
natives.keptShapes = [Object.create(Function.prototype), nameless, {}, {value: 0}, {value: 0, done: 0}];
for (const fields of [{index: 0}, {index: 0, input: 0}, {index: 0, input: 0, groups: 0}]) natives.keptShapes.push(Object.assign([], fields));
