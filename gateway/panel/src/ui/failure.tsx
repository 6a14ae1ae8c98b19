import { CircleAlert, Info, TriangleAlert } from "lucide-preact";
import { Component, type ComponentChildren } from "preact";
import type { Failure } from "../protocol/types";
import { agentHref } from "../state/route";
import { server } from "../state/server";
import { inform, report } from "../state/toasts";
import { Output } from "../text/output";
import { Disclosure } from "./controls";

export function Notice({
  severity,
  title,
  children,
}: {
  severity: string;
  title?: string;
  children: ComponentChildren;
}) {
  const Icon = severity === "error" ? CircleAlert : severity === "warning" ? TriangleAlert : Info;
  return (
    <div class="notice" data-severity={severity} role={severity === "error" ? "alert" : undefined}>
      <Icon />
      <div class="notice-body">
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function RestartButton({ profileId }: { profileId: string }) {
  const restart = () => server.call("ui/agents.restart", { profileId }).then(() => inform("Agent restarted."), report);
  return (
    <button type="button" class="button" onClick={restart}>
      Restart agent
    </button>
  );
}

/** For each error code: a headline, and what its link to the agent's page is for. */
const advice: Record<string, { title: string; visit?: string }> = {
  auth_required: { title: "The agent needs a login", visit: "Log in" },
  agent_not_installed: { title: "The agent is not installed", visit: "Set up agents" },
  agent_launch_failed: { title: "The agent did not start", visit: "Check its profile" },
  agent_crashed: { title: "The agent crashed", visit: "See its stderr" },
  agent_error: { title: "The agent reported an error", visit: "See its stderr" },
  protocol_version_unsupported: { title: "The agent's protocol is not supported", visit: "Check its profile" },
  timeout: { title: "The agent went silent", visit: "See its stderr" },
  interrupted: { title: "The turn was interrupted" },
  storage_failed: { title: "The log cannot be written" },
};

interface FailureProps {
  failure?: Failure;
  /** The profile that it concerns, if its page would help. */
  profileId?: string;
  /** More buttons. */
  children?: ComponentChildren;
}

export function FailureNotice({ failure, profileId, children }: FailureProps) {
  if (!failure) return null;
  const { title, visit } = advice[failure.code] ?? {};
  const { stderr, restart } = failure.details ?? {};
  return (
    <Notice severity="error" title={title}>
      <p class="failure-message">{failure.message}</p>
      {stderr && !failure.message.includes(stderr.trim()) && (
        <Disclosure summary="Its last output">{() => <Output text={stderr} />}</Disclosure>
      )}
      <div class="buttons">
        {children}
        {visit && profileId && (
          <a class="button" href={failure.code === "agent_not_installed" ? "#/agents" : agentHref(profileId)}>
            {visit}
          </a>
        )}
        {typeof restart === "string" && <RestartButton profileId={restart} />}
      </div>
    </Notice>
  );
}

/** Keeps data of an unexpected shape from taking down more than the part that shows it. */
export class Contained extends Component<{ fallback: () => ComponentChildren; children: ComponentChildren }> {
  override state = { failed: false };

  static override getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? this.props.fallback() : this.props.children;
  }
}
