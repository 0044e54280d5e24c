// Figures as people read them. Each gives a dash for what is unknown.

export const DASH = "–";

const known =
  (format) =>
  (value, ...rest) =>
    value == null || Number.isNaN(value) ? DASH : format(value, ...rest);
const digits = (value, count = 3) =>
  value.toLocaleString("en", { maximumSignificantDigits: count });

export const number = known((value) => value.toLocaleString("en", { maximumFractionDigits: 2 }));
export const compact = known((value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 }),
);
export const percent = known((share) => `${Math.round(100 * share)}%`);
export const factor = known((value) => `${digits(value, 2)}×`);
export const watts = known((w) => (w < 1000 ? `${digits(w)} W` : `${digits(w / 1000)} kW`));
export const celsius = known((degrees) => `${digits(degrees)} °C`);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const energy = known((joules) => {
  if (joules < 3600) return `${digits(joules)} J`;
  return joules < 3.6e6 ? `${digits(joules / 3600)} Wh` : `${digits(joules / 3.6e6)} kWh`;
});

export const bytes = known((size) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 4);
  return `${digits(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

function inTwoUnits(amount, ratio, large, small) {
  const rest = amount % ratio ? ` ${String(amount % ratio).padStart(2, "0")}${small}` : "";
  return `${number(Math.floor(amount / ratio))}${large}${rest}`;
}

export const duration = known((seconds) => {
  if (seconds <= 0) return "0 s";
  if (seconds < 0.9995) return `${digits(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${digits(seconds)} s`;
  if (seconds < 3599.5) return inTwoUnits(Math.round(seconds), 60, "m", "s");
  if (seconds < 86370) return inTwoUnits(Math.round(seconds / 60), 60, "h", "m");
  return inTwoUnits(Math.round(seconds / 3600), 24, "d", "h");
});

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return known((at) => format.format(1000 * at));
};
const DAY = { month: "short", day: "numeric" };
const MINUTE = { hour: "2-digit", minute: "2-digit" };
export const day = formatter(DAY);
export const minute = formatter(MINUTE);
export const second = formatter({ ...MINUTE, second: "2-digit" });
export const instant = formatter({ ...DAY, ...MINUTE, second: "2-digit" });

// Users' text, with whatever would be invisible or would turn a line around spelled out.
export const visible = known((text) =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return code.length > 2 ? `\\u${code}` : `\\x${code}`;
  }),
);

export const words = known((word) => word.replaceAll("_", " "));
export const typeName = ({ type, simulated }) =>
  `${simulated ? "simulated " : ""}${visible(type).toUpperCase()}`;

// Round local times between two instants, as [{value, label}].
export function timeTicks(from, to, most) {
  const steps = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  const least = (to - from) / most;
  const step = steps.find((step) => step >= least) ?? 86400 * Math.ceil(least / 86400);
  const zone = 60 * new Date(1000 * to).getTimezoneOffset();
  const ticks = [];
  for (let at = Math.ceil((from - zone) / step) * step + zone; at <= to; at += step) {
    const format = (at - zone) % 86400 === 0 ? day : step < 60 ? second : minute;
    ticks.push({ value: at, label: format(at) });
  }
  return ticks;
}
