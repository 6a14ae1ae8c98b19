import Anser from "anser";

export interface Span {
  text: string;
  style: Record<string, string>;
}

const basicColours = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

/** The sixteen named colours follow the theme. The others are shown as given. */
function cssColour(name: string | null, trueColour: string | null) {
  if (!name) return undefined;
  if (name === "ansi-truecolor") return `rgb(${trueColour})`;
  const index = Number(/^ansi-palette-(\d+)$/.exec(name)?.[1]);
  if (Number.isNaN(index)) return `var(--${name.replace("bright-", "")})`;
  if (index < 16) return `var(--ansi-${basicColours[index % 8]})`;
  if (index >= 232) return `rgb(${Array(3).fill(8 + (index - 232) * 10)})`;
  const levels = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return `rgb(${levels.map((level) => (level ? 55 + level * 40 : 0))})`;
}

const decorations: Record<string, Span["style"]> = {
  bold: { fontWeight: "600" },
  dim: { opacity: "0.75" },
  italic: { fontStyle: "italic" },
  underline: { textDecoration: "underline" },
  strikethrough: { textDecoration: "line-through" },
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: window titles, links and character sets, which are dropped
const otherEscapes = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]/g;

/** Turns terminal output into styled text. A carriage return starts its line again, as progress bars expect. */
export function ansiSpans(output: string): Span[] {
  const text = output
    .replace(otherEscapes, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
  return Anser.ansiToJson(text, { use_classes: true, remove_empty: true }).map((entry) => {
    const style: Span["style"] = Object.assign({}, ...entry.decorations.map((name) => decorations[name]));
    const colour = cssColour(entry.fg, entry.fg_truecolor);
    const background = cssColour(entry.bg, entry.bg_truecolor);
    if (colour) style.color = colour;
    if (background) style.background = `color-mix(in srgb, ${background} 22%, transparent)`;
    return { text: entry.content, style };
  });
}

export const plainText = (output: string) =>
  ansiSpans(output)
    .map(({ text }) => text)
    .join("");
