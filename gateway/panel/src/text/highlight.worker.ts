import { expose } from "comlink";
import hljs from "highlight.js/lib/common";

/** Returns the code as HTML, or undefined for a language that is not known. */
const highlight = (code: string, language: string) =>
  hljs.getLanguage(language) && hljs.highlight(code, { language, ignoreIllegals: true }).value;

export type Highlight = typeof highlight;
expose(highlight);
