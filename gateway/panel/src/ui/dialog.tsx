import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { IconButton, submitted } from "./controls";
import { FailureNotice } from "./failure";
import { useAction } from "./hooks";

/** The one dialog on screen, which the app draws. */
export const dialog = signal<VNode>();

export function openDialog(content: VNode) {
  dialog.value = content;
}

export function closeDialog() {
  dialog.value = undefined;
}

/** Only a viewer, which has a `kind`, closes on a click outside it: a form would lose what was typed. */
export function Dialog({
  title,
  kind,
  children,
}: {
  title: string;
  kind?: "wide" | "drawer";
  children: ComponentChildren;
}) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    element?.showModal();
    // Closing it before it leaves the page hands the focus back to where it was.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={ref} class={kind} aria-label={title} closedby={kind ? "any" : "closerequest"} onCancel={closeDialog}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

interface FormDialogProps {
  title: string;
  verb: string;
  danger?: boolean;
  onSubmit: (values: FormData) => Promise<unknown>;
  children: ComponentChildren;
}

/** A dialog that closes when its action succeeds, and shows the failure otherwise. */
export function FormDialog({ title, verb, danger, onSubmit, children }: FormDialogProps) {
  const action = useAction();
  return (
    <Dialog title={title}>
      <form class="stack" onSubmit={submitted((values) => action.run(() => onSubmit(values).then(closeDialog)))}>
        {children}
        <FailureNotice failure={action.failure} />
        <div class="buttons end">
          <button type="button" class="button" onClick={closeDialog}>
            Cancel
          </button>
          <button type="submit" class={`button ${danger ? "destructive" : "primary"}`} aria-disabled={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
