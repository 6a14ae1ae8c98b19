import { Check, ChevronRight, Copy, type LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { report } from "../state/toasts";
import { copyText } from "./clipboard";
import { webUrl } from "./format";

export function IconButton({
  icon: Icon,
  label,
  class: extra = "",
  ...rest
}: { icon: LucideIcon; label: string; class?: string } & ButtonHTMLAttributes) {
  return (
    <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await copyText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={() => copy().catch(report)} />
  );
}

/** A link that opens in a new tab if it is http(s), and is plain text otherwise. */
export function SafeLink({ href, children }: { href?: string; children: ComponentChildren }) {
  const url = webUrl(href);
  if (!url) {
    return (
      <span class="inert-link" title={href}>
        {children}
      </span>
    );
  }
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

interface DisclosureProps {
  summary: ComponentChildren;
  /** Called only while open, so that a closed row costs nothing. */
  children: () => ComponentChildren;
  /** Whether it is open until the user decides. */
  open?: boolean;
  class?: string;
  actions?: ComponentChildren;
}

export function Disclosure({ summary, children, open = false, class: extra = "", actions }: DisclosureProps) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <div class={`disclosure ${extra}`}>
      <div class="disclosure-head">
        <button type="button" class="disclosure-toggle" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
          {summary}
          <ChevronRight class="chevron" />
        </button>
        {actions}
      </div>
      {isOpen && (
        <div class="disclosure-body">
          <Deferred render={children} />
        </div>
      )}
    </div>
  );
}

const Deferred = ({ render }: { render: () => ComponentChildren }) => <>{render()}</>;

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  run: () => unknown;
  danger?: boolean;
}

/** A button with a list of actions. The browser's popover gives it Escape, light dismissal and tab order. */
export function Menu({ icon, label, items }: { icon: LucideIcon; label: string; items: (MenuItem | false)[] }) {
  const id = useId();
  return (
    <>
      <IconButton icon={icon} label={label} popovertarget={id} />
      <fieldset id={id} popover="auto" class="menu" aria-label={label} onKeyDown={moveFocusByArrows}>
        {items
          .filter((item) => !!item)
          .map(({ label, icon: Icon, run, danger }, index) => (
            <button
              key={label}
              type="button"
              class={danger ? "danger" : undefined}
              autofocus={index === 0}
              popovertarget={id}
              popovertargetaction="hide"
              onClick={() => Promise.try(run).catch(report)}
            >
              <Icon />
              {label}
            </button>
          ))}
      </fieldset>
    </>
  );
}

/** Moves the focus among the container's `stops` with the up and down arrows. */
export function moveFocusByArrows(event: KeyboardEvent, stops = "button, a") {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const all = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(stops)];
  const index = all.indexOf(document.activeElement as HTMLElement);
  all.at(index < 0 ? Math.min(step, 0) : (index + step) % all.length)?.focus();
  event.preventDefault();
}

export function Field({ label, hint, children }: { label: string; hint?: string | null; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span class="field-label">{label}</span>
      {children}
      {hint && <span class="hint">{hint}</span>}
    </label>
  );
}

export const Spinner = () => <span class="spinner" aria-hidden="true" />;

/** Makes a submit handler that keeps the page and passes on the form's values. */
export const submitted = (handle: (values: FormData) => unknown) => (event: SubmitEvent) => {
  event.preventDefault();
  handle(new FormData(event.currentTarget as HTMLFormElement));
};
