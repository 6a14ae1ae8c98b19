import { useComputed } from "@preact/signals";
import { SlidersHorizontal } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import type { ConfigOption, ConfigValue } from "../protocol/types";
import type { LiveSession } from "../state/live-session";
import { server } from "../state/server";
import { report } from "../state/toasts";
import { Field, IconButton } from "../ui/controls";

/** The agent's mode and model, with its other options a click away. */
export function Pickers({ session }: { session: LiveSession }) {
  const options = useComputed(() => session.state.value.configOptions).value;
  const id = useId();
  const main = ["mode", "model"].flatMap((wanted) => options.find(({ category }) => category === wanted) ?? []);
  const others = options.filter((option) => !main.includes(option));
  return (
    <>
      {main.map((option) => (
        <Picker key={option.id} sessionId={session.id} option={option} />
      ))}
      {others.length > 0 && (
        <>
          <IconButton icon={SlidersHorizontal} label="More options" popovertarget={id} />
          <fieldset id={id} popover="auto" class="menu more-options" aria-label="More options">
            {others.map((option) => (
              <Field key={option.id} label={option.name}>
                <Picker sessionId={session.id} option={option} />
              </Field>
            ))}
          </fieldset>
        </>
      )}
    </>
  );
}

/** Shows what the log says, or a choice that is on its way there. */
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
    return <input type="checkbox" aria-label={option.name} checked={value === true} onChange={() => choose(!value)} />;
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
