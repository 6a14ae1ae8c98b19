import { commandLine } from "../conversation/tool-facts";
import type { Rule } from "../protocol/methods";
import { profileName } from "../state/profiles";
import { server } from "../state/server";
import { inform } from "../state/toasts";
import { FailureNotice } from "../ui/failure";
import { fullTime, relativePath, revealHidden } from "../ui/format";
import { useAction, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";

export function RulesPage() {
  const rules = useQuery(() => server.call("ui/permissions.list", {}), []);
  return (
    <Page title="Permission rules">
      <p class="hint">A rule answers for you when the same agent asks for exactly the same thing in the same folder.</p>
      <FailureNotice failure={rules.failure} />
      {rules.value && (
        <ul class="rows">
          {rules.value.map((rule) => (
            <RuleRow key={`${rule.sessionId}/${rule.tool}`} rule={rule} onRevoked={rules.reload} />
          ))}
          {!rules.value.length && <li class="empty">No rules. Every request is put to you.</li>}
        </ul>
      )}
    </Page>
  );
}

function RuleRow({ rule, onRevoked }: { rule: Rule; onRevoked: () => void }) {
  const action = useAction();
  const subject =
    commandLine(rule.argv ?? []) ||
    rule.command ||
    rule.url ||
    rule.paths?.map((path) => relativePath(path, rule.cwd)).join("\n");
  async function revoke() {
    const { rememberedByAgent } = await server.call("ui/permissions.revoke", {
      sessionId: rule.sessionId,
      tool: rule.tool,
    });
    inform(rememberedByAgent ? "Revoked here. The agent may still remember its own copy." : "Rule revoked.");
    onRevoked();
  }
  return (
    <li>
      <div class="row">
        <span class="row-text">
          <span class="row-title">
            <span class={`badge ${rule.decision}`}>{rule.decision}</span>
            <span class="mono plain">{revealHidden(subject || rule.tool)}</span>
          </span>
          <span class="hint plain">
            {[profileName(rule.profileId), rule.kind, rule.dir || rule.cwd, fullTime(rule.createdAt)]
              .filter(Boolean)
              .join(" · ")}
          </span>
          {rule.rememberedByAgent && (
            <span class="hint">The agent remembers this too, and may apply it more widely.</span>
          )}
        </span>
        {subject && (
          <button type="button" class="button" aria-disabled={action.busy} onClick={() => action.run(revoke)}>
            Revoke
          </button>
        )}
      </div>
      <FailureNotice failure={action.failure} />
    </li>
  );
}
