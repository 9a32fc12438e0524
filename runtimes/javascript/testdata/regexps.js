// A subclass's instances take the general methods. An alternative that never
// matches, and a group around each atom, keep the matcher from scanning runs.
/* global json, below, pick, several, show, compare */

class General extends RegExp {}

const atoms = ["a", "b", "B", "é", " ", ".", "\\d", "\\w", "\\s", "\\S", "[a-c]", "[^a\\n]", "[^]", "🌱"];
const counts = ["", "", "", "+", "*", "?", "{2}", "{1,2}", "{0}", "+?"];

// Gives a pattern, and the same in a form that is slow to match.
function sequence(depth) {
  const terms = several(3, () => {
    if (below(6) === 0) return Array(2).fill(pick(["^", "$", "\\b"]));
    const count = pick(counts);
    if (depth && below(4) === 0) {
      const opening = pick(["(", "(", "(?:", "(?=", "(?<!"]), after = opening.length > 2 && opening !== "(?:" ? "" : count;
      return sequence(depth - 1).map(inner => `${opening}${inner})${after}`);
    }
    const atom = pick(atoms);
    return [atom + count, atom === "🌱" ? atom + count : `(?:${atom}|(?!))${count}`];
  });
  const other = below(6) ? "" : "|b";
  return [0, 1].map(form => terms.map(term => term[form]).join("") + other);
}

const uses = [
  (regexp, text) => regexp.test(text),
  (regexp, text) => regexp.exec(text),
  (regexp, text) => text.match(regexp),
  (regexp, text) => text.replace(regexp, "-"),
  (regexp, text) => text.replace(regexp, ""),
  (regexp, text) => text.replace(regexp, "<$&$1>"),
  (regexp, text) => text.split(regexp),
  (regexp, text) => text.split(regexp, 2),
  regexp => regexp.flags,
];

for (let round = 0; round < json.rounds; round++) {
  const [pattern, slow] = sequence(2), flags = [..."gimsuy"].filter(flag => below(flag === "y" ? 8 : 3) === 0).join("");
  const letters = [..."aabB1 \né", ...(below(3) ? "" : "🌱Ω")], text = several(9, () => pick(letters)).join(""), lastIndex = below(3);
  for (const use of uses) {
    const run = regexp => [use(Object.assign(regexp, {lastIndex}), text), regexp.lastIndex];
    compare(`/${pattern}/${flags} on ${show(text)}: ${use}`, () => run(new RegExp(pattern, flags)), () => run(new General(`(?!)|${slow}`, flags)));
  }
}
