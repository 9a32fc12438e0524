// What the comparisons in this directory share. Each makes random cases from
// json.seed, and runs them once with a short cut and once in a way that avoids it.
/* global json, output */
/* eslint no-unused-vars: ["error", {varsIgnorePattern: "^(pick|several|compare)$"}] */

let randomState = json.seed;
const below = limit => (randomState = (randomState * 48271) % 2147483647) % limit;
const pick = choices => choices[below(choices.length)];
const several = (most, make) => Array.from({length: below(most + 1)}, make);

function show(value, depth = 0) {
  if (typeof value === "string") return `"${escape(value)}"`;
  if (typeof value === "function") return "function";
  if (value !== Object(value)) return Object.is(value, -0) ? "-0" : `${typeof value} ${String(value)}`;
  if (depth > 4) return "...";
  return `{${Reflect.ownKeys(value).map(key => `${String(key)}: ${show(value[key], depth + 1)}`)}}`;
}

function outcome(run) {
  try {
    return show(run());
  } catch (error) {
    return `throws ${error instanceof Error ? error.name : show(error)}`;
  }
}

Object.assign(output, {compared: 0, thrown: 0, wrong: []});

function compare(what, quickly, slowly) {
  const got = outcome(quickly), want = outcome(slowly);
  output.compared++;
  if (want.startsWith("throws")) output.thrown++;
  if (got !== want) output.wrong.push({what, got, want});
}
