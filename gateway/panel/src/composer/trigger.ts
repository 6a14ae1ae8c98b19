export interface Trigger {
  sign: "/" | "@";
  query: string;
  /** Where the sign stands in the text. */
  start: number;
}

/** Finds what is being completed at the caret: a command at the very start, or a file after any space. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const before = text.slice(0, caret);
  if (/^\/[^\s/]*$/.test(before)) return { sign: "/", query: before.slice(1), start: 0 };
  const start = before.lastIndexOf("@");
  const query = before.slice(start + 1);
  if (start < 0 || /\s/.test(query) || /[^\s(]/.test(before.charAt(start - 1))) return undefined;
  return { sign: "@", query, start };
}
