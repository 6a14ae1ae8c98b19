import { signal } from "@preact/signals";
import { toFailure } from "../protocol/connection";

export const toast = signal<{ text: string; isError: boolean }>();

/** Shows a passing confirmation. */
export function inform(text: string) {
  const shown = { text, isError: false };
  toast.value = shown;
  setTimeout(() => {
    if (toast.value === shown) toast.value = undefined;
  }, 4000);
}

/** Shows an error until it is dismissed. */
export function report(error: unknown) {
  toast.value = { text: toFailure(error).message, isError: true };
}
