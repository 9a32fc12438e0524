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
