import { profiles } from "../state/profiles";

/** The profiles as radio buttons named "profileId". */
export function AgentChoice({ chosen, onChoose }: { chosen?: string; onChoose: (id: string) => void }) {
  return (
    <fieldset class="field">
      <legend class="field-label">Agent</legend>
      <div class="choices">
        {profiles.value.map(({ id, name, agentId }) => (
          <label key={id} class="choice">
            <input type="radio" name="profileId" value={id} checked={id === chosen} onChange={() => onChoose(id)} />
            <span class="ellipsis">{name}</span>
            {agentId === "demo" && <span class="hint">needs no account</span>}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
