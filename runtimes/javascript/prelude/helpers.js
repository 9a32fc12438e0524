// The helpers that hand back or change the script's own objects.

const isList = value => Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
const isRecord = value => typeof value === "object" && value !== null && !isList(value);

function wholeNumber(helper, name, value, least) {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : (value ?? least);
  if (typeof number !== "number" || Number.isNaN(number)) throw new TypeError(`${helper}: ${name} must be a number`);
  return Math.max(least, Math.floor(number));
}

function ArrayNth(list, step, start) {
  if (!isList(list)) return null;
  const stride = wholeNumber("ArrayNth", "step", step, 1);
  const picked = [];
  for (let i = wholeNumber("ArrayNth", "start", start, 0), n = 0, end = list.length; i < end; i += stride) picked[n++] = list[i];
  return picked;
}

function ArrayZip(xs, ys) {
  if (!isList(xs) || !isList(ys) || xs.length !== ys.length) return null;
  return Array.from(xs, (x, i) => [x, ys[i]]);
}

function ArrayUnZip(pairs) {
  if (!Array.isArray(pairs) || pairs.length === 0 || !pairs.every(isList)) return null;
  return {x: pairs.map(pair => pair[0] ?? null), y: pairs.map(pair => pair[1] ?? null)};
}

const labelText = label => (label === undefined || label === null ? null : String(label));
const setOf = data => (Array.isArray(data?.set) ? data.set : []);

function findByLabel(label, data, list, pick) {
  const wanted = labelText(label);
  const found = [];
  setOf(data).forEach((entry, index) => {
    if (isRecord(entry) && labelText(entry.label) === wanted) found.push(pick(entry, index));
  });
  if (found.length === 0) return null;
  return found.length === 1 && !list ? found[0] : found;
}

const GetProtocolByLabel = (label, data, list) => findByLabel(label, data, list, entry => entry);
const GetIndexByLabel = (label, data, list) => findByLabel(label, data, list, (_, index) => index);

function GetLabelLookup(data) {
  const positions = new Map();
  setOf(data).forEach((entry, index) => {
    if (!isRecord(entry)) return;
    const label = labelText(entry.label) ?? "unknown";
    if (!positions.has(label)) positions.set(label, []);
    positions.get(label).push(index);
  });
  return setOf(data).length ? Object.fromEntries(positions) : null;
}

const messenger = name => (message, target) => {
  if (!isRecord(target)) throw new TypeError(`${name}: target must be an object, such as output`);
  if (!isRecord((target.messages ??= {}))) throw new TypeError(`${name}: target.messages must be an object`);
  const earlier = target.messages[name] ?? [];
  target.messages[name] = Array.isArray(earlier) ? earlier : [earlier];
  target.messages[name].push(message);
};

expose({ArrayNth, ArrayZip, ArrayUnZip, GetProtocolByLabel, GetIndexByLabel, GetLabelLookup});
expose({info: messenger("info"), warning: messenger("warning"), danger: messenger("danger")});
