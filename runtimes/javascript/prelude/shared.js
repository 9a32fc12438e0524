// What the other parts of the prelude share. Each of them is a block of its own.
/* exported namedError, toBytes */

// Defines globals as the built-in ones are: replaceable, and not enumerable.
function expose(globals) {
  for (const [name, value] of Object.entries(globals)) {
    Object.defineProperty(globalThis, name, {value, writable: true, configurable: true});
  }
}

const namedError = (name, message) => Object.assign(new Error(message), {name});

function toBytes(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  throw new TypeError("expected an ArrayBuffer or a view of one");
}

// Completes a class of name and value pairs that has an entries method.
function iterableByEntries(Class) {
  Object.assign(Class.prototype, {
    [Symbol.iterator]: Class.prototype.entries,
    keys() {
      return Array.from(this, pair => pair[0]).values();
    },
    values() {
      return Array.from(this, pair => pair[1]).values();
    },
    forEach(visit, self) {
      for (const [name, value] of this) visit.call(self, value, name, this);
    },
  });
  return Class;
}
