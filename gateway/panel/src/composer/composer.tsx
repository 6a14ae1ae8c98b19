import { useComputed } from "@preact/signals";
import { ArrowUp, Camera, FileText, Image, ListPlus, Paperclip, Square, TextSelect } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Attachment, Draft } from "../state/draft";
import type { LiveSession } from "../state/live-session";
import { submit } from "../state/outbox";
import { agentOf } from "../state/profiles";
import { isExtension, server } from "../state/server";
import { report } from "../state/toasts";
import { IconButton, Menu } from "../ui/controls";
import { Contained } from "../ui/failure";
import { shortcutName, useShortcut } from "../ui/shortcuts";
import { Attachments, acceptedImages, imageAttachment } from "./attachments";
import { composerId, focusComposer } from "./focus";
import { captureScreenshot, captureText } from "./page-capture";
import { Pickers } from "./pickers";
import { useSuggestions } from "./suggestions";

/** An on-screen keyboard has no Shift+Enter, so there Enter starts a line and the button sends. */
const touchScreen = matchMedia("(pointer: coarse)");

export function Composer({ session, draft }: { session: LiveSession; draft: Draft }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const filePicker = useRef<HTMLInputElement>(null);
  const commands = useComputed(() => session.state.value.commands).value;
  const accepts = useComputed(() => session.state.value.capabilities?.agentCapabilities?.promptCapabilities).value;
  const suggestions = useSuggestions(session.id, commands, draft, input.current);
  const running = session.running.value;
  const agent = agentOf(session.summary.value);

  useLayoutEffect(() => void focusComposer(), []);
  useShortcut("P", focusComposer);
  const stop = () => running && server.call("ui/session.cancel", { sessionId: session.id }).then(focusComposer, report);
  useShortcut("S", stop);

  async function send() {
    if (draft.isEmpty) return;
    const { key, prompt } = draft;
    await draft.handOver(() => submit({ key, prompt, sessionId: session.id, afterSeq: session.state.peek().seq }));
  }

  const attach = (attachment: Promise<Attachment>) => attachment.then((ready) => draft.attach(ready), report);

  async function attachFiles(files: File[]) {
    if (!accepts?.image) return report(new Error(`${agent} does not accept images. Type @ to mention a file.`));
    for (const file of files) await attach(imageAttachment(file));
  }
  const dragging = useFileDrop(attachFiles);

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (suggestions.handleKey(event)) event.preventDefault();
    else if (event.key === "Enter" && !event.shiftKey && !touchScreen.matches) {
      event.preventDefault();
      // A key that is still down from answering a card must not send the draft.
      if (!event.repeat) send().catch(report);
    }
  }

  function onPaste(event: ClipboardEvent) {
    const files = [...(event.clipboardData?.files ?? [])];
    // Spreadsheets and word processors put a picture of the copied text beside it.
    if (!files.length || event.clipboardData?.types.includes("text/plain")) return;
    event.preventDefault();
    void attachFiles(files);
  }

  const pickImages = () => filePicker.current?.click();
  const embed = accepts?.embeddedContext ?? false;
  return (
    <div class="composer" data-dragging={dragging}>
      {suggestions.list}
      <Attachments draft={draft} />
      <textarea
        ref={input}
        id={composerId}
        rows={1}
        aria-label="Message"
        aria-autocomplete="list"
        placeholder={
          running ? "Queue a follow-up" : `Ask anything. @ for files${commands.length ? ", / for commands" : ""}`
        }
        value={draft.text.value}
        onInput={({ currentTarget }) => {
          draft.setText(currentTarget.value);
          suggestions.setCaret(currentTarget.selectionStart);
        }}
        onKeyUp={({ currentTarget }) => suggestions.setCaret(currentTarget.selectionStart)}
        onClick={({ currentTarget }) => suggestions.setCaret(currentTarget.selectionStart)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        {...suggestions.inputProps}
      />
      <div class="composer-bar">
        <div class="composer-options">
          {isExtension ? (
            <Menu
              icon={Paperclip}
              label="Attach"
              items={[
                { label: "This page's text", icon: FileText, run: () => attach(captureText("page", embed)) },
                { label: "The selection", icon: TextSelect, run: () => attach(captureText("selection", embed)) },
                !!accepts?.image && { label: "A screenshot", icon: Camera, run: () => attach(captureScreenshot()) },
                !!accepts?.image && { label: "An image…", icon: Image, run: pickImages },
              ]}
            />
          ) : (
            accepts?.image && <IconButton icon={Paperclip} label="Attach an image" onClick={pickImages} />
          )}
          <Contained fallback={() => null}>
            <Pickers session={session} />
          </Contained>
        </div>
        {running && (
          <IconButton class="stop" icon={Square} label="Stop" title={`Stop (${shortcutName("S")})`} onClick={stop} />
        )}
        {!(running && draft.isEmpty) && (
          <IconButton
            class="send"
            icon={running ? ListPlus : ArrowUp}
            label={running ? "Queue" : "Send"}
            aria-disabled={draft.isEmpty}
            onClick={() => send().then(focusComposer, report)}
          />
        )}
      </div>
      <input
        ref={filePicker}
        type="file"
        hidden
        multiple
        accept={acceptedImages}
        onChange={({ currentTarget }) => {
          void attachFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </div>
  );
}

/** Takes files dropped anywhere in the window, and returns whether some are being dragged over it. */
function useFileDrop(onDrop: (files: File[]) => unknown) {
  const [dragging, setDragging] = useState(false);
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useLayoutEffect(() => {
    const listening = new AbortController();
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") latest.current([...event.dataTransfer.files]);
    }
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, onDrag, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return dragging;
}
