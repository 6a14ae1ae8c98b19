import { profiles } from "../state/profiles";

/** The profiles as radio buttons named "profileId". */
export function AgentChoice({ chosen, onChoose }: { chosen?: string; onChoose: (id: string) => void }) {
  return (
    <fieldset class="field">
      <legend class="field-label">Agent</legend>
      <div class="choices">
        {profiles.value.map(({ id, name }) => (
          <label key={id} class="choice">
            <input type="radio" name="profileId" value={id} checked={id === chosen} onChange={() => onChoose(id)} />
            <span class="ellipsis">{name}</span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
