// fetch, with as much of Headers and Response as a whole body needs.
/* global toBytes */

class Headers {
  #values = new Map();

  constructor(init = []) {
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) this.append(name, value);
  }

  get(name) {
    return this.#values.get(String(name).toLowerCase()) ?? null;
  }

  has(name) {
    return this.get(name) !== null;
  }

  set(name, value) {
    this.#values.set(String(name).toLowerCase(), String(value).trim());
  }

  append(name, value) {
    this.set(name, this.has(name) ? `${this.get(name)}, ${String(value).trim()}` : value);
  }

  delete(name) {
    this.#values.delete(String(name).toLowerCase());
  }

  entries() {
    return [...this.#values].sort(([a], [b]) => (a < b ? -1 : 1)).values();
  }
}

class Response {
  #body;

  constructor(head, body) {
    this.status = head.status;
    this.ok = head.status >= 200 && head.status < 300;
    this.url = head.url;
    this.headers = new Headers(head.headers);
    this.#body = body;
  }

  async arrayBuffer() {
    return this.#body.slice(0);
  }

  async bytes() {
    return new Uint8Array(this.#body.slice(0));
  }

  async text() {
    return new TextDecoder().decode(this.#body);
  }

  async json() {
    return JSON.parse(new TextDecoder().decode(this.#body));
  }
}

function encodeBody(body, headers) {
  if (body instanceof ArrayBuffer) return body;
  if (ArrayBuffer.isView(body)) return toBytes(body).slice().buffer;
  if (body !== null && !headers.has("content-type")) {
    const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
    headers.set("content-type", `${type};charset=UTF-8`);
  }
  return new TextEncoder().encode(body ?? "").buffer;
}

async function fetch(url, {method = "GET", headers: given, body = null} = {}) {
  const headers = new Headers(given);
  const bytes = encodeBody(body, headers);
  const head = {method: String(method).toUpperCase(), url: new URL(url).href, headers: [...headers]};
  return new Response(...natives.fetch(JSON.stringify(head), bytes));
}

expose({fetch, Headers: iterableByEntries(Headers), Response});
