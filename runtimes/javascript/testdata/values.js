// A proxy is no record, a replacer or an exponent is not common JSON, and only
// the engine converts a number that has an exponent.
/* global json, below, pick, several, show, compare */

const text = () => several(12, () => pick(below(4) ? "ab 1" : ['"', "\\", "\n", "\0", "\x7f", "é", "Ω", "🌱", "\ud800", "\ud7ff"])).join("");
const key = () => pick([text, () => pick(["a", "b", "c", "7", "4294967294", "__proto__", "toJSON"])])();
const number = () => (pick([1, -1]) * below(10 ** below(10)) * pick([1, 1, 1e6 + 1])) / 10 ** below(9);
const rare = () => pick([undefined, NaN, -0, 1e21, 1n, new Date(0), new String("s"), Array(2), () => 1, Symbol.iterator]);

function record(depth) {
  const object = Object.fromEntries(several(4, () => [key(), value(depth - 1)]));
  if (below(8) === 0) Object.defineProperty(object, pick(["b", Symbol.match]), pick([{value: 1, enumerable: false}, {get: () => 2, enumerable: true}]));
  if (below(8) === 0) delete object.a;
  return object;
}

function value(depth) {
  if (below(30) === 0) return rare();
  const scalars = [text, number, () => pick([true, false, null])];
  return pick(depth > 0 ? [...scalars, () => several(4, () => value(depth - 1)), () => record(depth), () => record(depth)] : scalars)();
}

function damage(source) {
  const at = below(source.length + 1);
  return source.slice(0, at) + pick(["", " ", "\t", "\f", ",", '"', "\\", "\\u00e9", "\\u12", "0", "-", ".", "]", "}", "12345678901234567890"]) + source.slice(at + below(2));
}

const listings = [
  Object.keys, Object.values, Object.entries, Object.getOwnPropertyNames, Object.getOwnPropertySymbols,
  object => ({c: 0, ...object}),
  object => [Object.assign({...object}, {c: 0, d: 1}), object],
  ({a, ...rest}) => [a, rest],
  object => Object.assign({}, object),
  object => { const keys = []; for (const name in object) keys.push(name); return keys },
];

for (let round = 0; round < json.rounds; round++) {
  const object = record(2), tree = value(3), real = number();
  for (const list of listings) compare(`${list} of ${show(object)}`, () => list(object), () => list(new Proxy(object, {})));

  compare(`stringify ${show(tree)}`, () => JSON.stringify(tree), () => JSON.stringify(tree, (_, member) => member));
  const valid = JSON.stringify([tree, tree], (_, member) => (typeof member === "bigint" ? 0 : member), below(2));
  for (const source of [valid, damage(valid)]) {
    compare(`parse ${show(source)}`, () => JSON.parse(`[${source}]`), () => JSON.parse(`[1e0,${source}]`).slice(1));
  }

  const list = several(6, () => pick([number, number, rare, text])()), order = pick(["a - b", "b - a", "a - 1", "b - b", "a + b"]);
  const sorted = result => list.toSorted(Function("a", "b", `return ${result}`));
  compare(`sort ${show(list)} by ${order}`, () => sorted(order), () => sorted(`[${order}][0]`));

  compare(`print ${real}`, () => String(real), () => (real && Math.abs(real) < 1e-6 ? real.toExponential() : real.toPrecision(shortest(real))));
  compare(`read ${real}`, () => Number(real.toFixed(round % 9)), () => Number(`${real.toFixed(round % 9)}e0`));
}

// The number of digits that a number's shortest text has, with the zeros before its point.
function shortest(real) {
  const [digits, exponent] = Math.abs(real).toExponential().split("e");
  return Math.max(digits.replace(".", "").length, Number(exponent) + 1);
}
