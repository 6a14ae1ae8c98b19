import { batch, computed, signal } from "@preact/signals";
import { Fold } from "../fold/fold";
import { initialState } from "../fold/state";
import { type Entry, Timeline } from "../fold/timeline";
import { isOffline, toFailure } from "../protocol/connection";
import type { Failure, Logged, Summary } from "../protocol/types";
import { confirmSent, markLogged } from "./outbox";
import { ignore, onConnect, server } from "./server";
import { mergeSessions, sessionsById } from "./sessions";

const pageSize = 100;
/** A session that runs all day keeps between these numbers of entries in the page. */
const keptEntries = { least: 200, most: 400 };
/** How far an excerpt reaches forward at a time, in seqs. */
const excerptStep = 500;

/** An old stretch of the session: entries that began before the seq `before`. */
interface Excerpt {
  timeline: Timeline;
  before: number;
}

/**
 * One session on screen: a snapshot, then its events. Events are folded as they come and published at most once a
 * frame. Each instance sees only its own session, so switching cannot mix two.
 */
export class LiveSession {
  readonly state = signal(initialState);
  readonly entries = signal<Entry[]>([]);
  readonly hasEarlier = signal(false);
  /** True while `entries` is an old stretch around a search hit, not the live end. */
  readonly inExcerpt = signal(false);
  readonly loaded = signal(false);
  readonly failure = signal<Failure>();
  readonly summary = computed(() => sessionsById.value.get(this.id) ?? this.#snapshotSummary.value);
  readonly running = computed(() => this.state.value.turn.state !== "idle");
  /** Set by the view while the reader is at the end, where older entries can be dropped unseen. */
  atEnd = true;

  readonly #snapshotSummary = signal<Summary>();
  #fold?: Fold;
  #excerpt?: Excerpt;
  #revealing?: number;
  #frame = 0;
  /** Counts attempts to follow; an answer to an earlier one is dropped. */
  #attempt = 0;
  #following = false;

  constructor(readonly id: string) {}

  /** Follows the session until the returned function is called. */
  open() {
    const stops = [
      server.on("ui/session.events", ({ sessionId, events }) => {
        if (sessionId === this.id && this.#following) this.#apply(events);
      }),
      server.on("ui/session.changed", ({ deleted }) => {
        if (deleted?.includes(this.id)) this.failure.value = { code: "deleted", message: "This session was deleted." };
      }),
      onConnect(() => this.follow()),
    ];
    return () => {
      for (const stop of stops) stop();
      this.#attempt++;
      cancelAnimationFrame(this.#frame);
      server.call("ui/session.unfollow", { sessionId: this.id }).catch(ignore);
    };
  }

  async follow(): Promise<void> {
    const attempt = ++this.#attempt;
    const sessionId = this.id;
    this.#following = false;
    try {
      if (!this.#fold) {
        const snapshot = await server.call("ui/session.snapshot", { sessionId, limit: pageSize });
        if (attempt !== this.#attempt) return;
        this.#fold = new Fold(snapshot);
        this.#snapshotSummary.value = snapshot.session;
        mergeSessions([snapshot.session]);
        this.#publish();
        confirmSent(sessionId);
      }
      const { seq, at } = this.#fold.state;
      const replay = await server.call("ui/session.replay", { sessionId, lastSeq: seq, lastAt: at });
      if (attempt !== this.#attempt) return;
      if (replay.gap) {
        this.#fold = undefined;
        return this.follow();
      }
      this.failure.value = undefined;
      this.#following = true;
      this.#apply(replay.events);
    } catch (error) {
      if (attempt === this.#attempt && !isOffline(error)) this.failure.value = toFailure(error);
    }
  }

  async loadEarlier() {
    const timeline = this.#timeline;
    if (!timeline) return;
    const before = timeline.start;
    const page = await this.#page(before, pageSize);
    if (timeline.start === before) timeline.addPage(page);
    this.#publish();
  }

  /**
   * Brings the entry which began at `seq` into `entries`, however long ago that was. Returns false if the reader
   * has asked for something else meanwhile.
   */
  async reveal(seq: number) {
    const live = this.#fold?.timeline;
    let excerpt: Excerpt | undefined;
    this.#revealing = seq;
    if (live?.hasMore && seq < live.start) {
      // At most one entry begins per seq, so the page reaches back past the one wanted.
      excerpt = { timeline: new Timeline(), before: seq + pageSize / 2 };
      excerpt.timeline.addPage(await this.#page(excerpt.before, pageSize));
    }
    if (this.#revealing !== seq) return false;
    this.#excerpt = excerpt;
    this.#publish();
    return true;
  }

  /** Extends the excerpt forward, by at least one entry if there is one. */
  async loadLater() {
    const excerpt = this.#excerpt;
    const count = excerpt?.timeline.entries().length;
    while (excerpt && excerpt.before <= this.state.peek().seq && excerpt.timeline.entries().length === count) {
      const from = excerpt.before;
      const page = await this.#page(from + excerptStep, excerptStep);
      const later = <T extends Entry>(entries: T[]) => entries.filter(({ seq }) => seq >= from);
      const { messages, toolCalls, notes } = page;
      excerpt.timeline.addPage({
        seq: page.seq,
        messages: later(messages),
        toolCalls: later(toolCalls),
        notes: later(notes),
        hasMore: true,
      });
      excerpt.before = from + excerptStep;
    }
    // Once it has caught up, the excerpt's entries join the live ones.
    const live = this.#fold?.timeline;
    if (excerpt && live && excerpt.before > live.start) {
      live.prepend(excerpt.timeline);
      this.#excerpt = undefined;
    }
    this.#publish();
  }

  leaveExcerpt() {
    this.#revealing = undefined;
    this.#excerpt = undefined;
    this.#publish();
  }

  get #timeline() {
    return this.#excerpt?.timeline ?? this.#fold?.timeline;
  }

  #page(before: number, limit: number) {
    return server.call("ui/session.snapshot", { sessionId: this.id, before, limit });
  }

  #apply(events: Logged[]) {
    const fold = this.#fold;
    if (!fold) return;
    markLogged(events);
    for (const logged of events) {
      if (logged.seq > fold.state.seq + 1) return void this.follow();
      if (logged.seq > fold.state.seq) fold.apply(logged);
    }
    if (events.length) this.#frame ||= requestAnimationFrame(() => this.#publish());
  }

  #publish() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const fold = this.#fold;
    const timeline = this.#timeline;
    if (!fold || !timeline) return;
    let entries = timeline.entries();
    if (this.atEnd && !this.#excerpt && entries.length > keptEntries.most) {
      entries = entries.slice(-keptEntries.least);
      timeline.dropBefore(entries[0]?.seq ?? 0);
    }
    batch(() => {
      this.state.value = fold.state;
      this.entries.value = entries;
      this.hasEarlier.value = timeline.hasMore;
      this.inExcerpt.value = !!this.#excerpt;
      this.loaded.value = true;
    });
  }
}
