// Numbers and times as people read them. What is unknown is a dash, never a zero.

export const UNKNOWN = "—";

export function number(value, digits = 6) {
  if (value == null) return UNKNOWN;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  return String(Number(size >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits)));
}

export const signedNumber = (value, digits) => (value > 0 ? "+" : "") + number(value, digits);
export const interval = (range) => (range ? `${number(range[0], 4)} to ${number(range[1], 4)}` : UNKNOWN);
export const percent = (share) => (share == null ? UNKNOWN : `${Math.round(share * 100)}%`);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const dollars = (usd) => (usd == null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`);
export const words = (name) => String(name).replaceAll("_", " ");
export const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
export const clock = (at) => new Date(at).toLocaleTimeString([], { timeStyle: "medium", hour12: false });
export const date = (at) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short", hour12: false });

export function duration(seconds) {
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 1 ? 2 : seconds < 10 ? 1 : 0))}s`;
  const whole = Math.round(seconds);
  const [large, small] = whole < 3600 ? ["m", "s"] : ["h", "m"];
  const parts = whole < 3600 ? whole : Math.floor(whole / 60);
  return `${Math.floor(parts / 60)}${large}` + (parts % 60 ? ` ${parts % 60}${small}` : "");
}

export function bytes(size) {
  const step = Math.min(Math.floor(Math.log10(size || 1) / 3), 3);
  return `${number(size / 1000 ** step, 3)} ${["B", "kB", "MB", "GB"][step]}`;
}

/** The confidence of a verdict's interval, which rises with each test of a run. */
export const level = (confirmation) => `${Number((100 * confirmation.confidence).toPrecision(4))}%`;
