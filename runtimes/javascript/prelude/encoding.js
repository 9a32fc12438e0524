// Text and bytes: TextEncoder, TextDecoder, btoa, atob and crypto.
/* global namedError, toBytes */

class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return new Uint8Array(natives.encode(String(text).toWellFormed()));
  }

  encodeInto(text, destination) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, destination.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    destination.set(bytes.subarray(0, written));
    return {read: natives.decode(bytes.slice(0, written).buffer).length, written};
  }
}

// The length of bytes without a character that is cut short at their end.
function wholeCharacters(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back];
    if ((byte & 0xc0) !== 0x80) return back < Math.clz32(~byte << 24) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

class TextDecoder {
  encoding = "utf-8";
  #held = new Uint8Array();
  #started = false;

  constructor(label = "utf-8", {fatal = false, ignoreBOM = false} = {}) {
    if (!/^utf-?8$/i.test(label.trim())) throw new RangeError(`TextDecoder supports only UTF-8, not ${label}`);
    Object.assign(this, {fatal, ignoreBOM});
  }

  decode(input = new Uint8Array(), {stream = false} = {}) {
    const given = toBytes(input);
    const bytes = new Uint8Array(this.#held.length + given.length);
    bytes.set(this.#held);
    bytes.set(given, this.#held.length);
    const end = stream ? wholeCharacters(bytes) : bytes.length;
    this.#held = bytes.slice(end);

    const text = natives.decode(bytes.buffer.slice(0, end)).toWellFormed();
    if (this.fatal && text.includes("\ufffd")) {
      const again = new TextEncoder().encode(text);
      if (again.length !== end || again.some((byte, i) => byte !== bytes[i])) throw new TypeError("the data is not UTF-8");
    }
    const hasMark = !this.#started && !this.ignoreBOM && text[0] === "\ufeff";
    this.#started = stream && (this.#started || end > 0);
    return hasMark ? text.slice(1) : text;
  }
}

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

function btoa(value) {
  const text = String(value);
  if (/[\u0100-\uffff]/.test(text)) throw namedError("InvalidCharacterError", "btoa: the text has a character beyond Latin-1");
  let encoded = "";
  for (let i = 0; i < text.length; i += 3) {
    const bits = (text.charCodeAt(i) << 16) | (text.charCodeAt(i + 1) << 8) | text.charCodeAt(i + 2);
    encoded += BASE64[bits >> 18] + BASE64[(bits >> 12) & 63];
    encoded += (i + 1 < text.length ? BASE64[(bits >> 6) & 63] : "=") + (i + 2 < text.length ? BASE64[bits & 63] : "=");
  }
  return encoded;
}

function atob(value) {
  let text = String(value).replace(/[\t\n\f\r ]/g, "");
  if (text.length % 4 === 0) text = text.slice(0, text.length - text.endsWith("=") - text.endsWith("=="));
  if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) throw namedError("InvalidCharacterError", "atob: the text is not base64");
  let decoded = "";
  for (let i = 0, bits = 0; i < text.length; i++) {
    bits = (bits << 6) | BASE64.indexOf(text[i]);
    if (i % 4) decoded += String.fromCharCode((bits >> (6 - 2 * (i % 4))) & 0xff);
  }
  return decoded;
}

const crypto = {
  getRandomValues(array) {
    const bytes = toBytes(array);
    const random = new Uint8Array(bytes.length);
    natives.randomize(random.buffer);
    bytes.set(random);
    return array;
  },

  randomUUID() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = Array.from(bytes, byte => byte.toString(16).padStart(2, "0")).join("");
    return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join("-");
  },
};

expose({TextEncoder, TextDecoder, btoa, atob, crypto});
