import { ArrowDown } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { focusComposer } from "../composer/focus";
import { online } from "../state/server";
import { moveFocusByArrows } from "../ui/controls";
import { shortcutName } from "../ui/shortcuts";

/** Longer than a double click, and than the time it takes to notice that the screen has changed. */
const armingMs = 500;

/** Whether a card's buttons work: not just after it appears, and not while offline. */
export function useArmed() {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingMs);
    return () => clearTimeout(timer);
  }, []);
  return armed && online.value;
}

/** What the question is about. It says so while some of that is out of sight, since scrollbars may not show. */
export function CardBody({ children }: { children: ComponentChildren }) {
  return (
    <div class="card-body">
      {children}
      <p class="more-below">
        <span>
          <ArrowDown /> More below
        </span>
      </p>
    </div>
  );
}

interface Props {
  label: string;
  icon: ComponentChildren;
  heading: string;
  /** How many more questions wait behind this one. */
  others: number;
  children: ComponentChildren;
}

export function Card({ label, icon, heading, others, children }: Props) {
  function onKeyDown(event: KeyboardEvent) {
    const target = event.target as Element;
    if (event.key === "Escape") focusComposer();
    else if (event.repeat && target.matches("button") && (event.key === "Enter" || event.key === " "))
      event.preventDefault();
    else if (target.matches(".card, .option")) moveFocusByArrows(event, ".option");
  }
  return (
    <section class="card" tabIndex={-1} aria-label={label} onKeyDown={onKeyDown}>
      <div class="card-head">
        {icon}
        <h2>{heading}</h2>
        {others > 0 && <span class="badge">{others} more</span>}
        <kbd title="Moves here; then use the arrows and Enter">{shortcutName("A")}</kbd>
      </div>
      {children}
    </section>
  );
}
