export const composerId = "prompt";

export const focusComposer = () => document.getElementById(composerId)?.focus();
