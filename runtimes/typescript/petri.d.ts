// What a Petri script finds in scope. Use it with "lib": ["es2023"] and
// "moduleDetection": "force", so that a script may declare these names itself.

/** The item's data: any JSON value, free to modify. An integer beyond ±(2^53 - 1) is a bigint. */
declare let json: any;
/** Another name for `json`. */
declare let data: any;
/** Another name for `json`. */
declare let input_data: any;
/** The item's context, deeply read-only, and empty when absent. */
declare const ctx: {readonly [name: string]: any};
/** The result, unless the script returns one. */
declare let output: any;

declare namespace Petri {
  /** Nulls are skipped and numeric strings are converted. */
  type Values = ArrayLike<number | string | null | undefined>;
  type Pairs = ArrayLike<ArrayLike<number>>;
  type Label = string | number | null;
  type Bytes = ArrayBuffer | ArrayBufferView;
  type Fields = Record<string, string> | Iterable<readonly string[]>;

  interface PairList extends Iterable<[string, string]> {
    get(name: string): string | null;
    has(name: string): boolean;
    set(name: string, value: string): void;
    append(name: string, value: string): void;
    delete(name: string): void;
    entries(): IterableIterator<[string, string]>;
    keys(): IterableIterator<string>;
    values(): IterableIterator<string>;
    forEach(visit: (value: string, name: string) => void): void;
  }

  interface RegressionOptions {
    equation: "b + a * e(- x / c)" | "( a - c ) * e( - b * t ) + c" | "( c + a / ( 1 + b / x ) )" | "( c + a * a / ( 1 + b / x ) )";
    initial: number[];
    iterations?: number;
    RelaxF?: number;
    SEy?: "Sqrt(Y)" | "w" | "Rep";
    LeastAbs?: boolean;
    Percentile?: number;
  }
}

// Arrays and protocol sets. Positions count from 0.
declare function ArrayNth<T>(list: ArrayLike<T>, step?: number, start?: number): T[];
declare function ArrayRange(stop: number): number[];
declare function ArrayRange(start: number, stop: number, step?: number | null, transform?: "none" | "log" | "ln" | "x2"): number[];
declare function ArrayZip<X, Y>(xs: ArrayLike<X>, ys: ArrayLike<Y>): [X, Y][] | null;
declare function ArrayUnZip<T>(pairs: ArrayLike<T>[]): {x: (T | null)[]; y: (T | null)[]} | null;
declare function GetProtocolByLabel(label: Petri.Label, data: unknown, list?: boolean): any;
declare function GetIndexByLabel(label: Petri.Label, data: unknown, list?: boolean): number | number[] | null;
declare function GetLabelLookup(data: unknown): Record<string, number[]> | null;
/** Appends to `target.messages.info`. */
declare function info(message: unknown, target: object): void;
/** Appends to `target.messages.warning`. */
declare function warning(message: unknown, target: object): void;
/** Appends to `target.messages.danger`. */
declare function danger(message: unknown, target: object): void;

// Statistics.
declare function MathSUM(values: Petri.Values): number;
declare function MathMEAN(values: Petri.Values): number;
declare function MathMEDIAN(values: Petri.Values): number;
declare function MathMIN(values: Petri.Values): number;
declare function MathMAX(values: Petri.Values): number;
/** The population's standard deviation. */
declare function MathSTDEV(values: Petri.Values): number;
/** The sample's standard deviation. */
declare function MathSTDEVS(values: Petri.Values): number;
declare function MathSTDERR(values: Petri.Values): number;
declare function MathVARIANCE(values: Petri.Values): number;
declare function MathLN(value: number | string | null): number;
/** Base 10. */
declare function MathLOG(value: number | string | null): number;
declare function MathROUND(value: number | string | null, digits?: number): number;

// Fits.
declare function MathLINREG(xs: Petri.Values, ys: Petri.Values): {m: number; b: number; r: number; r2: number};
declare function MathMULTREG(rows: Petri.Pairs): {rsquared: number; slopes: number[]; points: [number[][], number[]]};
declare function MathPOLYREG(pairs: Petri.Pairs, degree: number): {points: [number, number][]; slopes: number[]; error: number};
declare function MathEXPINVREG(pairs: Petri.Pairs): {
  points: [number, number][];
  results: [number, number];
  error: number;
  asymptote: number;
  rsquared: number;
  lifetime: number;
  slope: number;
};
declare function NonLinearRegression(
  pairs: Petri.Pairs,
  options: Petri.RegressionOptions,
): {parameters: {name: string; value: number; sd_error: number; p: number}[]; RMS_error: number; r2: number; iterations: number};

// Traces.
declare function TransformTrace(
  mode: "add" | "+" | "subtract" | "-" | "multiply" | "*" | "divide" | "/",
  trace: Petri.Values,
  operand: number | Petri.Values,
): number[];
declare function TransformTrace(mode: "normToIdx" | "normToVal", trace: Petri.Values, operand: number): number[];
declare function TransformTrace(mode: "abs", trace: Petri.Values, reference?: number): number[];
declare function TransformTrace(mode: "normToMin" | "normToMax" | "normToRange" | "ma" | "sgf", trace: Petri.Values): number[];
/** Takes and gives degrees. */
declare function calcSunAngle(roll: number, pitch: number, compass: number, azimuth: number, altitude: number): {percent: number; angle: number};

// The web's globals that a script has.
declare const console: Record<"log" | "info" | "warn" | "error" | "debug" | "trace" | "table" | "dir" | "assert", (...values: unknown[]) => void>;
declare const crypto: {randomUUID(): string; getRandomValues<T extends ArrayBufferView>(array: T): T};
declare function structuredClone<T>(value: T): T;
declare function queueMicrotask(task: () => void): void;
declare function btoa(text: string): string;
declare function atob(base64: string): string;

declare class TextEncoder {
  encode(text?: string): Uint8Array;
  encodeInto(text: string, destination: Uint8Array): {read: number; written: number};
}

declare class TextDecoder {
  constructor(label?: "utf-8", options?: {fatal?: boolean; ignoreBOM?: boolean});
  decode(input?: Petri.Bytes, options?: {stream?: boolean}): string;
}

interface URLSearchParams extends Petri.PairList {
  readonly size: number;
  getAll(name: string): string[];
  sort(): void;
}
declare const URLSearchParams: new (init?: string | Petri.Fields) => URLSearchParams;

declare class URL {
  constructor(url: string | URL, base?: string | URL);
  static canParse(url: string, base?: string | URL): boolean;
  static parse(url: string, base?: string | URL): URL | null;
  href: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  readonly origin: string;
  readonly searchParams: URLSearchParams;
}

type Headers = Petri.PairList;
declare const Headers: new (init?: Petri.Fields) => Headers;

interface Response {
  readonly ok: boolean;
  readonly status: number;
  readonly url: string;
  readonly headers: Headers;
  text(): Promise<string>;
  json(): Promise<any>;
  bytes(): Promise<Uint8Array>;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** Reaches only the hosts that both the script and its tenant allow. */
declare function fetch(
  url: string | URL,
  init?: {method?: string; headers?: Petri.Fields; body?: string | Petri.Bytes | URLSearchParams | null},
): Promise<Response>;
