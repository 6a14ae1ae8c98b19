import { useLayoutEffect } from "preact/hooks";

/** On a Mac, Option with a letter types a character, so shortcuts there take Control as well. */
const isMac = navigator.userAgent.includes("Mac");

export const shortcutName = (letter: string) => (isMac ? `⌃⌥${letter}` : `Alt+${letter}`);

/** Calls `listener` for a letter's shortcut, by the key's position, so that it works in any alphabet. */
export function useShortcut(letter: string, listener: () => void) {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (!event.altKey || event.ctrlKey !== isMac || event.metaKey || event.shiftKey || event.code !== `Key${letter}`)
        return;
      event.preventDefault();
      listener();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [letter, listener]);
}
