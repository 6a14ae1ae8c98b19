import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LiveSession } from "../state/live-session";

const nearEnd = 24;

/** Keeps a scroller at its end as its content grows, until the reader scrolls up or opens a row. */
export function useFollowing(session: LiveSession) {
  const ref = useRef<HTMLDivElement>(null);
  const [showsEnd, setShowsEnd] = useState(true);

  function toEnd() {
    session.atEnd = true;
    ref.current?.scrollTo(0, ref.current.scrollHeight);
  }

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box?.firstElementChild) return;
    let last = { top: 0, range: 0 };

    function update(resized: boolean) {
      if (!box) return;
      const range = box.scrollHeight - box.clientHeight;
      // Content that shrinks pulls the position up with it; only a move beyond that is the reader's.
      const movedUp = box.scrollTop - last.top < Math.min(0, range - last.range) - 1;
      if (movedUp) session.atEnd = false;
      else if (box.scrollTop > last.top && range - box.scrollTop < nearEnd) session.atEnd = !session.inExcerpt.peek();
      if (resized && session.atEnd) toEnd();
      last = { top: box.scrollTop, range };
      setShowsEnd(session.atEnd || range - box.scrollTop < nearEnd);
    }

    const onScroll = () => update(false);
    const onClick = ({ target }: Event) => {
      if ((target as Element).closest("[aria-expanded=false]") && !session.running.peek()) session.atEnd = false;
    };
    const observer = new ResizeObserver(() => update(true));
    observer.observe(box);
    observer.observe(box.firstElementChild);
    box.addEventListener("scroll", onScroll);
    box.addEventListener("click", onClick, true);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
      box.removeEventListener("click", onClick, true);
    };
  }, [session]);

  return { ref, showsEnd, toEnd };
}
