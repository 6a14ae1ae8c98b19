import { useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import type { ConfigOption, ConfigValue } from "../protocol/types";
import type { LiveSession } from "../state/live-session";
import { server } from "../state/server";
import { report } from "../state/toasts";
import { money, shortNumber } from "../ui/format";

/** The agent's mode, model and other options. It shows what the log says, or a choice that is on its way there. */
export function Pickers({ session }: { session: LiveSession }) {
  const options = useComputed(() => session.state.value.configOptions).value;
  return options.map((option) => <Picker key={option.id} sessionId={session.id} option={option} />);
}

function Picker({ sessionId, option }: { sessionId: string; option: ConfigOption }) {
  const [choice, setChoice] = useState<{ value: string | boolean; over: ConfigOption }>();
  const value = choice?.over === option ? choice.value : option.currentValue;
  function choose(value: string | boolean) {
    setChoice({ value, over: option });
    server.call("ui/session.set_config_option", { sessionId, configId: option.id, value }).catch((error) => {
      setChoice(undefined);
      report(error);
    });
  }

  if (option.type === "boolean") {
    return (
      <label class="picker check" title={option.description}>
        <input type="checkbox" checked={value === true} onChange={() => choose(!value)} />
        {option.name}
      </label>
    );
  }
  if (!option.options) return null;
  const item = ({ value, name }: ConfigValue) => (
    <option key={value} value={value}>
      {name}
    </option>
  );
  const isListed = option.options
    .flatMap((each) => ("options" in each ? each.options : each))
    .some((each) => each.value === value);
  return (
    <select
      class="picker"
      aria-label={option.name}
      title={option.name}
      value={String(value)}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {!isListed && item({ value: String(value), name: String(value) })}
      {option.options.map((each) =>
        "options" in each ? (
          <optgroup key={each.group} label={each.name}>
            {each.options.map(item)}
          </optgroup>
        ) : (
          item(each)
        ),
      )}
    </select>
  );
}

/** How full the context is, and what the session has cost. */
export function UsageMeter({ session }: { session: LiveSession }) {
  const usage = useComputed(() => session.state.value.usage).value;
  if (!usage) return null;
  const { used, size, cost } = usage;
  const percent = size > 0 ? Math.min(100, Math.round((100 * used) / size)) : undefined;
  const tokens = `${shortNumber(used)}${size > 0 ? ` of ${shortNumber(size)}` : ""} tokens`;
  return (
    <span class="usage numeric" title={`Context: ${tokens}`} data-full={(percent ?? 0) >= 85}>
      {percent !== undefined && (
        <svg viewBox="0 0 16 16" role="img" aria-label={`Context: ${tokens}`}>
          <circle cx="8" cy="8" r="6" />
          <circle cx="8" cy="8" r="6" pathLength="100" stroke-dasharray={`${percent} 100`} />
        </svg>
      )}
      {percent === undefined ? tokens : `${percent}%`}
      {cost && ` · ${money(cost)}`}
    </span>
  );
}
