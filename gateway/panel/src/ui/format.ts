const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const month = new Intl.DateTimeFormat(undefined, { month: "short", year: "numeric" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });

/** The time if it is today, else the date. It is never relative, so nothing has to tick to keep it true. */
export function shortTime(at: string) {
  const date = new Date(at);
  const now = new Date();
  if (Number.isNaN(date.getTime())) return "";
  if (date.toDateString() === now.toDateString()) return clock.format(date);
  return (date.getFullYear() === now.getFullYear() ? day : month).format(date);
}

export const fullTime = (at: string) => (Number.isNaN(Date.parse(at)) ? "" : exact.format(new Date(at)));

export function duration(ms: number) {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export const shortNumber = (value: number) => compact.format(value);

export const count = (value: number, noun: string) => `${value.toLocaleString()} ${noun}${value === 1 ? "" : "s"}`;

export function money({ amount, currency }: { amount: number; currency: string }) {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount} ${currency}`;
  const maximumFractionDigits = amount > 0 && amount < 0.01 ? 4 : 2;
  return new Intl.NumberFormat(undefined, { style: "currency", currency, maximumFractionDigits }).format(amount);
}

export const baseName = (path = "") => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** Shortens a path inside `folder`; any other stays whole, so that it stands out. */
export function relativePath(path: string, folder?: string) {
  return folder && path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length))
    ? path.slice(folder.length + 1)
    : path;
}

/** Returns the address if it is http(s), the only kind that the panel links to. */
export function webUrl(address = "") {
  const url = URL.parse(address);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url.href : undefined;
}

/** Spells out characters that would hide or reorder text, for places where the user must see exactly what is there. */
export const revealHidden = (text: string) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) => {
    return `‹U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
  });

export const json = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""));
