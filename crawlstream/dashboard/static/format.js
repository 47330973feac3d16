export const NONE = "–";

const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const whole = formatter({ maximumFractionDigits: 0 });
export const short = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", maximumSignificantDigits: 2 });
export const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(count) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(count + 0.5) / 3)));
  return `${short(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function seconds(time) {
  if (time <= 0 || time >= 1) return `${short(time)} s`;
  return time < 0.001 ? `${short(time * 1e6)} µs` : `${short(time * 1000)} ms`;
}

export function duration(time) {
  if (time < 120) return `${whole(Math.max(0, time))} s`;
  return time < 7200 ? `${whole(time / 60)} min` : `${short(time / 3600)} h`;
}

const languages = new Intl.DisplayNames("en", { type: "language" });

export function language(code) {
  try {
    return languages.of(code);
  } catch {
    return code;
  }
}
