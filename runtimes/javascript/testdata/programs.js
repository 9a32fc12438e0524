// A program's variables are locals, which steps address directly, and then
// properties of a with statement's object, which only the engine's opcodes reach.
/* global json, below, pick, several, show, outcome, compare */

const names = ["a", "b", "c", "d"];
const constants = ["0", "1", "-1", "2", "7", "300", "70000", "2147483647", "0.5", "-0", "1e10", "NaN", "''", "'k'", "'1'", "null", "undefined", "true"];
const operators = "+ - * / % & | ^ << >> >>> < <= > >= == != === !== && || ??".split(" ");
const variable = () => pick(names);
const place = () => pick([variable, variable, variable, () => `o.${pick("kmg")}`, () => `${pick("olt")}[${operand()}]`])();
const operand = () => pick([variable, variable, () => pick(constants)])();

function expression(depth) {
  if (!depth) return operand();
  const next = () => expression(below(depth));
  return `(${pick([
    () => `${next()} ${pick(operators)} ${next()}`,
    () => `${next()} ${pick(operators)} ${next()}`,
    () => `${pick(["-", "+", "~", "!", "typeof "])}(${next()})`,
    () => `${next()} ? ${next()} : ${next()}`,
    () => `${place()} ${pick(["=", "+=", "*=", "|=", "??="])} ${next()}`,
    () => pick([`${place()}++`, `${place()}--`, `++${place()}`, `--${place()}`]),
    () => `${variable()}${pick([".length", "?.length", "?.k", "?.[0]"])}`,
    () => pick([`{k: ${next()}, m: ${next()}}`, `[${next()}, ${next()}]`, "o", "l", place()]),
    () => pick([`note(${next()})`, `Math.abs(${next()})`, `Math.max(${next()}, ${next()})`, `o.self(${next()})`]),
    () => `(x => ${variable()} = x + ${operand()})(${next()})`,
  ])()})`;
}

function statement(depth) {
  const block = () => `{\n${several(3, () => statement(depth - 1)).join("\n")}\n}`;
  const simple = [
    () => `${place()} ${pick(["=", "=", "+=", "-="])} ${expression(2)};`,
    () => `${place()}${pick(["++", "--"])};`,
    () => `note(${expression(3)});`,
    () => `[${variable()}, ${variable()}] = [${operand()}, ${expression(1)}];`,
    () => `({k: ${variable()}} = ${pick(["o", variable()])});`,
    () => `if (${expression(1)} === 7) ${pick(["return", "throw"])} ${expression(1)};`,
    () => `try { ${pick(["early = 1", "note(early + 1)", "early++", "(() => { early = a })()"])}; let early } catch (e) { note(e.message) }`,
    () => `${variable()} = PAUSE ${expression(1)};`,
  ];
  const nested = [
    () => `if (${expression(2)}) ${block()} else ${block()}`,
    () => `for (${pick(["let", "var"])} i${depth} = 0; i${depth} < 3; i${depth}++) { ${block()} if (${expression(1)}) ${pick(["break", "continue"])}; ${block()} }`,
    () => `for (const x of [${several(3, operand)}]) { ${variable()} = x; ${block()} }`,
    () => `try ${block()} catch (e) { note(e?.name ?? e); ${block()} } finally ${block()}`,
    () => `switch (${operand()}) { case 1: ${block()} case 'k': ${block()} break; default: ${block()} }`,
  ];
  return pick(depth && below(2) ? nested : simple)();
}

function run(source) {
  const notes = [], note = value => (notes.push(show(value)), value);
  const o = {k: 1, get g() { return notes.length }, self(x) { return this.k + x }};
  const l = Object.assign([1, 2.5, "x"], {toString: () => "l"}), t = new Int16Array(3); // l may become very long
  const program = Function("note", "o", "l", "t", source);
  const result = outcome(() => {
    const value = program(note, o, l, t);
    return value?.next ? [...value] : value;
  });
  return [result, notes, o.k, o.m, l[0], l[2], l.length, [...t]];
}

for (let round = 0; round < json.rounds; round++) {
  const pauses = below(4) === 0, values = names.map(() => pick(constants));
  const body = `${several(6, () => statement(2)).join("\n")}\nreturn [${names}];`.replaceAll("PAUSE", pauses ? "yield" : "");
  const head = pauses ? "function*" : "function";
  const local = pick([
    `return (${head} (${names}) {\n${body}})(${values})`,
    ...["let", "var"].map(word => `return (${head} () { ${word} ${names.map((name, i) => `${name} = ${values[i]}`)};\n${body}})()`),
  ]);
  const scoped = `return (${head} () { with ({${names.map((name, i) => `${name}: ${values[i]}`)}}) {\n${body}}})()`;
  compare(local, () => run(local), () => run(scoped));
}
