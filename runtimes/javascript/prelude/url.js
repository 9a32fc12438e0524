// URL, whose parsing is the host's, and URLSearchParams.

const encodeForm = text =>
  encodeURIComponent(text)
    .replace(/[!'()~]/g, character => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");

const decodeForm = text =>
  text.replaceAll("+", " ").replace(/(?:%[0-9a-f]{2})+/gi, escapes => {
    const bytes = Uint8Array.from(escapes.slice(1).split("%"), hex => parseInt(hex, 16));
    return natives.decode(bytes.buffer).toWellFormed();
  });

function parseQuery(query) {
  const pairs = query.replace(/^\?/, "").split("&").filter(Boolean);
  return pairs.map(pair => {
    const [name, ...value] = pair.split("=");
    return [decodeForm(name), decodeForm(value.join("="))];
  });
}

const asText = value => String(value).toWellFormed();

// Ties parameters to the URL whose query they are.
let attach;

class URLSearchParams {
  #pairs;
  #changed = () => {};

  static {
    attach = (params, query, changed) => {
      params.#pairs = parseQuery(query);
      params.#changed = changed;
    };
  }

  constructor(init = "") {
    if (typeof init !== "object" || init === null) this.#pairs = parseQuery(asText(init));
    else this.#pairs = Array.from(Symbol.iterator in init ? init : Object.entries(init), ([name, value]) => [asText(name), asText(value)]);
  }

  #matches(name, value) {
    return pair => pair[0] === asText(name) && (value === undefined || pair[1] === asText(value));
  }

  get size() {
    return this.#pairs.length;
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(this.#matches(name)).map(pair => pair[1]);
  }

  has(name, value) {
    return this.#pairs.some(this.#matches(name, value));
  }

  append(name, value) {
    this.#pairs.push([asText(name), asText(value)]);
    this.#changed();
  }

  set(name, value) {
    const matches = this.#matches(name);
    const first = this.#pairs.findIndex(matches);
    this.#pairs = this.#pairs.filter(pair => !matches(pair));
    this.#pairs.splice(first < 0 ? this.size : first, 0, [asText(name), asText(value)]);
    this.#changed();
  }

  delete(name, value) {
    const matches = this.#matches(name, value);
    this.#pairs = this.#pairs.filter(pair => !matches(pair));
    this.#changed();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
    this.#changed();
  }

  toString() {
    return this.#pairs.map(pair => pair.map(encodeForm).join("=")).join("&");
  }

  entries() {
    return this.#pairs.map(pair => [...pair]).values();
  }
}

class URL {
  #parts;
  #params;

  static {
    for (const field of ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]) {
      Object.defineProperty(URL.prototype, field, {
        configurable: true,
        get() {
          return this.#parts[field];
        },
        set(value) {
          if (field === "href") this.#parse(value, null);
          else this.#parse(this.href, null, field, asText(value));
          if (this.#params) this.#attach();
        },
      });
    }
  }

  static parse(url, base) {
    try {
      return new URL(url, base);
    } catch {
      return null;
    }
  }

  static canParse(url, base) {
    return URL.parse(url, base) !== null;
  }

  constructor(url, base) {
    this.#parse(url, base === undefined ? null : asText(base));
  }

  #parse(url, base, field = "", value = "") {
    this.#parts = natives.parseURL(JSON.stringify({url: asText(url), base, field, value}));
  }

  #attach() {
    attach(this.#params, this.search, () => this.#parse(this.href, null, "search", this.#params.toString()));
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#attach();
    }
    return this.#params;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }
}

expose({URL, URLSearchParams: iterableByEntries(URLSearchParams)});
