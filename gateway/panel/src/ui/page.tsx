import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { waitingCount } from "../state/sessions";

interface HeaderProps {
  title: string;
  subtitle?: ComponentChildren;
  /** Where the back arrow leads, if not to the list of sessions. */
  back?: string;
  /** Questions waiting on this very page, which the arrow's badge leaves out. */
  waitingHere?: boolean;
  children?: ComponentChildren;
}

export function PageHeader({ title, subtitle, back, waitingHere, children }: HeaderProps) {
  const waiting = back ? 0 : waitingCount.value - Number(waitingHere ?? false);
  const label = back ? "Back" : waiting > 0 ? `Sessions, ${waiting} waiting for you` : "Sessions";
  return (
    <header class="page-header">
      <a
        class={`icon-button ${back ? "" : "narrow-only"}`}
        href={back ?? "#/sessions"}
        aria-label={label}
        title={label}
      >
        <ChevronLeft />
        {waiting > 0 && <span class="count">{waiting}</span>}
      </a>
      <div class="page-title">
        <h1 title={title}>{title}</h1>
        {subtitle && <p>{subtitle}</p>}
      </div>
      {children}
    </header>
  );
}

export function Page({ children, actions, ...header }: HeaderProps & { actions?: ComponentChildren }) {
  return (
    <>
      <PageHeader {...header}>{actions}</PageHeader>
      <div class="page-scroll">
        <div class="page stack">{children}</div>
      </div>
    </>
  );
}
