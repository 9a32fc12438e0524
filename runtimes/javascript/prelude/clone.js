// structuredClone and queueMicrotask.
/* global namedError */

function emptyCopy(value, clone) {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    return new value.constructor(clone(value.buffer), value.byteOffset, value.length ?? value.byteLength);
  }
  if (value instanceof Error) {
    const Kind = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].find(kind => value instanceof kind);
    return new (Kind ?? Error)(value.message);
  }
  if (value instanceof Number || value instanceof String || value instanceof Boolean) return Object(value.valueOf());
  if (value instanceof Promise || value instanceof WeakMap || value instanceof WeakSet) refuseClone(value);
  return {};
}

function refuseClone(value) {
  const kind = typeof value === "object" ? value.constructor.name : typeof value;
  throw namedError("DataCloneError", `structuredClone: a ${kind} cannot be cloned`);
}

function structuredClone(root) {
  const copies = new Map();
  function clone(value) {
    if (typeof value === "function" || typeof value === "symbol") refuseClone(value);
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const copy = emptyCopy(value, clone);
    copies.set(value, copy);
    if (value instanceof Map) {
      for (const [key, member] of value) copy.set(clone(key), clone(member));
    } else if (value instanceof Set) {
      for (const member of value) copy.add(clone(member));
    } else if (!ArrayBuffer.isView(value) && !(value instanceof String)) {
      for (const key of Object.keys(value)) {
        const member = clone(value[key]);
        if (key === "__proto__") Object.defineProperty(copy, key, {value: member, writable: true, enumerable: true, configurable: true});
        else copy[key] = member;
      }
    }
    return copy;
  }
  return clone(root);
}

function queueMicrotask(task) {
  Promise.resolve().then(() => task());
}

expose({structuredClone, queueMicrotask});
