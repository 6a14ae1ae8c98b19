import { signal } from "@preact/signals";
import { createStore, del, get, set } from "idb-keyval";
import { textOf } from "../fold/content";
import type { Block } from "../protocol/types";
import { readSetting, writeSetting } from "./settings";
import { report } from "./toasts";

const store = createStore("turnlog-drafts", "attachments");
const storedName = (sessionId: string) => `draft.${sessionId}`;

/** A block that goes with the prompt, and what the composer calls it. */
export interface Attachment {
  label: string;
  block: Block;
}

/** What the user has written for one session and not sent. Every change is stored at once. */
export class Draft {
  readonly text = signal("");
  readonly attachments = signal<Attachment[]>([]);
  /** The prompt's key. It changes with the draft, so the same draft sent twice, as from two tabs, runs once. */
  key = newKey();

  readonly #name: string;

  constructor(sessionId: string) {
    this.#name = storedName(sessionId);
    const saved = readSetting<{ text: string; key: string }>(this.#name);
    if (!saved) return;
    this.text.value = saved.text;
    this.key = saved.key;
    get<Attachment[]>(this.#name, store).then((attachments = []) => {
      this.attachments.value = [...attachments, ...this.attachments.value];
    }, report);
  }

  /** Removes what is stored for a session that is gone. */
  static erase(sessionId: string) {
    writeSetting(storedName(sessionId), undefined);
    del(storedName(sessionId), store).catch(report);
  }

  get isEmpty() {
    return !this.text.value.trim() && !this.attachments.value.length;
  }

  get prompt(): Block[] {
    const text = this.text.value.trim();
    return [...(text ? [{ type: "text", text }] : []), ...this.attachments.value.map(({ block }) => block)];
  }

  setText(text: string) {
    this.text.value = text;
    this.#changed();
  }

  setAttachments(attachments: Attachment[]) {
    this.attachments.value = attachments;
    (attachments.length ? set(this.#name, attachments, store) : del(this.#name, store)).catch(report);
    this.#changed();
  }

  attach(attachment: Attachment) {
    this.setAttachments([...this.attachments.value, attachment]);
  }

  /** Puts a prompt back for editing, after whatever is already written. */
  restore(prompt: Block[]) {
    this.setText([this.text.value, textOf(prompt)].filter(Boolean).join("\n\n"));
    for (const block of prompt) if (block.type !== "text") this.attach({ label: labelOf(block), block });
  }

  /**
   * Empties the draft on screen at once, but in storage only when `keep` has stored it elsewhere. If the page dies
   * in between, the draft comes back with its old key.
   */
  async handOver(keep: () => Promise<void>) {
    const { prompt } = this;
    this.text.value = "";
    this.attachments.value = [];
    try {
      await keep();
    } catch (error) {
      this.restore(prompt);
      throw error;
    }
    this.setAttachments(this.attachments.value);
  }

  #changed() {
    this.key = newKey();
    const isBlank = !this.text.value && !this.attachments.value.length;
    if (!writeSetting(this.#name, isBlank ? undefined : { text: this.text.value, key: this.key })) {
      report(new Error("This draft is too large to keep across a reload. Send it, or shorten it."));
    }
  }
}

export const labelOf = (block: Block) => block.name ?? block.resource?.uri ?? block.uri ?? block.type;

/** randomUUID is missing from pages served over plain HTTP off loopback. */
const newKey = () => crypto.getRandomValues(new Uint8Array(16)).toHex();
