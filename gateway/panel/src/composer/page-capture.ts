import type { Attachment } from "../state/draft";

/** Reading the browser's current tab, in the extension. Chrome allows it only after a click on the toolbar icon. */

const longestText = 200_000;

async function onActiveTab<T>(read: (tab: chrome.tabs.Tab) => Promise<T>) {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  try {
    if (!tab) throw new Error("no tab is open");
    return await read(tab);
  } catch (cause) {
    throw new Error(
      "Chrome has not let turnlog read this tab. Click turnlog's toolbar icon while on it, then try again. " +
        "Chrome's own pages cannot be read.",
      { cause },
    );
  }
}

/** Runs inside the page, so it can use nothing from this module. */
function readInPage(part: "page" | "selection") {
  // biome-ignore lint/performance/useDomNodeTextContent: only what the user can see is wanted
  const text = part === "page" ? document.body.innerText : String(getSelection());
  return { text, title: document.title, url: location.href };
}

/** `embed` says whether the agent takes embedded resources; if not, the text goes as a labelled text block. */
export async function captureText(part: "page" | "selection", embed: boolean): Promise<Attachment> {
  const [injection] = await onActiveTab((tab) =>
    chrome.scripting.executeScript({ target: { tabId: tab.id ?? 0 }, func: readInPage, args: [part] }),
  );
  const { text = "", title = "", url = "" } = injection?.result ?? {};
  if (!text.trim()) throw new Error(part === "page" ? "This page has no text." : "Select some text on the page first.");
  const isCut = text.length > longestText;
  const content = isCut ? `${text.slice(0, longestText)}\n\n[The rest of the page was left out.]` : text;
  return {
    label: `${part === "page" ? "Page" : "Selection"}${isCut ? " (shortened)" : ""}: ${title || url}`,
    block: embed
      ? { type: "resource", resource: { uri: url, mimeType: "text/plain", text: content } }
      : { type: "text", text: `\n\nText from ${url}:\n\n${content}` },
  };
}

export async function captureScreenshot(): Promise<Attachment> {
  const url = await onActiveTab((tab) => chrome.tabs.captureVisibleTab(tab.windowId, { format: "jpeg", quality: 85 }));
  return {
    label: "Screenshot",
    block: { type: "image", mimeType: "image/jpeg", data: url.slice(url.indexOf(",") + 1) },
  };
}
