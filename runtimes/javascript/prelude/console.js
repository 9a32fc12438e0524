// console, whose every call is one entry in the item's logs.

const MAX_DEPTH = 4;
const MAX_SHOWN = 100;

function showAll(items, show, open, close) {
  const shown = items.slice(0, MAX_SHOWN).map(show);
  if (items.length > MAX_SHOWN) shown.push(`... ${items.length - MAX_SHOWN} more`);
  return open + shown.join(", ") + close;
}

function inspect(value, ancestors = []) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof Error || value instanceof RegExp || value instanceof URL) return String(value);
  if (ancestors.includes(value)) return "[Circular]";
  if (ancestors.length >= MAX_DEPTH) return Array.isArray(value) ? "[Array]" : "[Object]";

  const path = [...ancestors, value];
  const inner = item => inspect(item, path);
  if (Array.isArray(value)) return showAll(value, inner, "[", "]");
  if (value instanceof Map) return showAll([...value], pair => pair.map(inner).join(" => "), "Map {", "}");
  if (value instanceof Set) return showAll([...value], inner, "Set {", "}");
  if (ArrayBuffer.isView(value)) return showAll(Array.from(value), inner, `${value.constructor.name} [`, "]");
  return showAll(Object.keys(value), key => `${JSON.stringify(key)}: ${inner(value[key])}`, "{", "}");
}

const plain = value => (typeof value === "string" ? value : inspect(value));

const conversions = {
  s: plain,
  d: value => (typeof value === "bigint" ? value : Number(value)),
  i: value => parseInt(value, 10),
  f: parseFloat,
  o: inspect,
  O: inspect,
  j: JSON.stringify,
  c: () => "",
};

function log(...values) {
  if (values.length > 1 && typeof values[0] === "string" && values[0].includes("%")) {
    const format = values.shift();
    const convert = (directive, letter) =>
      letter === "%" ? "%" : values.length ? conversions[letter](values.shift()) : directive;
    values.unshift(format.replace(/%([sdifoOjc%])/g, convert));
  }
  natives.log(values.map(plain).join(" ").toWellFormed());
}

const nothing = () => {};

expose({
  console: {
    log,
    info: log,
    warn: log,
    error: log,
    debug: log,
    trace: log,
    table: log,
    dir: log,
    group: log,
    groupEnd: nothing,
    time: nothing,
    timeEnd: nothing,
    assert(condition, ...values) {
      if (!condition) log("Assertion failed:", ...values);
    },
  },
});
