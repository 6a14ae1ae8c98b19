export async function copyText(text: string) {
  if (!isSecureContext) throw new Error("The browser allows copying only over HTTPS. Select the text and copy it.");
  await navigator.clipboard.writeText(text);
}
