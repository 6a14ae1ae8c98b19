import { MessageCircleQuestionMark } from "lucide-preact";
import { usePlace } from "../conversation/context";
import type { ElicitationRequest, FieldSchema } from "../protocol/types";
import { server } from "../state/server";
import { Field, SafeLink, submitted } from "../ui/controls";
import { Contained, FailureNotice, Notice } from "../ui/failure";
import { revealHidden, webUrl } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Card, CardBody, useArmed } from "./card";
import { choicesOf, inputName, readForm } from "./form-values";

export function ElicitationCard({ request, others }: { request: ElicitationRequest; others: number }) {
  const { sessionId } = usePlace();
  const { requestId, message, mode, url, requestedSchema: schema = {} } = request;
  const action = useAction();
  const ready = useArmed() && !action.busy;
  const isLink = mode === "url";

  function answer(choice: string, values?: FormData) {
    if (!ready) return;
    void action.run(async () => {
      const content = values && !isLink ? readForm(schema, values) : undefined;
      await server.call("ui/elicitation.respond", { sessionId, requestId, action: choice, content });
    });
  }

  return (
    <Card label="Question" icon={<MessageCircleQuestionMark />} heading="The agent asks" others={others}>
      <form onSubmit={submitted((values) => answer("accept", values))}>
        <CardBody>
          <div class="stack">
            <p class="plain">{message}</p>
            {isLink ? (
              <p class="plain mono">
                <SafeLink href={url}>{webUrl(url) ?? revealHidden(url ?? "")}</SafeLink>
              </p>
            ) : (
              <Contained fallback={() => <Notice severity="error">This form is malformed. Decline it.</Notice>}>
                {Object.entries(schema?.properties ?? {}).map(([name, field], index) => (
                  <Input
                    key={name}
                    name={inputName(index)}
                    label={field?.title ?? name}
                    field={field}
                    required={schema.required?.includes?.(name) ?? false}
                  />
                ))}
              </Contained>
            )}
          </div>
        </CardBody>
        <FailureNotice failure={action.failure} />
        <div class="buttons">
          <button type="submit" class="button primary" aria-disabled={!ready}>
            {isLink ? "Continue" : "Submit"}
          </button>
          <button type="button" class="button" aria-disabled={!ready} onClick={() => answer("decline")}>
            Decline
          </button>
          <button type="button" class="button quiet" aria-disabled={!ready} onClick={() => answer("cancel")}>
            Dismiss
          </button>
        </div>
      </form>
    </Card>
  );
}

const inputTypes = new Map([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["date-time", "datetime-local"],
]);

interface InputProps {
  name: string;
  label: string;
  field: FieldSchema;
  required: boolean;
}

function Input({ name, label, field, required }: InputProps) {
  const hint = field.description;
  if (field.type === "boolean") {
    return (
      <label class="check">
        <input type="checkbox" name={name} defaultChecked={field.default === true} />
        {label} {hint && <span class="hint">{hint}</span>}
      </label>
    );
  }

  const title = required ? label : `${label} (optional)`;
  const isMultiple = field.type === "array";
  const choices = choicesOf(isMultiple ? field.items : field);
  if (choices) {
    return (
      <fieldset class="field">
        <legend class="field-label">{title}</legend>
        {hint && <span class="hint">{hint}</span>}
        {choices.map((choice) => {
          const shared = { name, value: choice.const, defaultChecked: [field.default].flat().includes(choice.const) };
          return (
            // biome-ignore lint/a11y/noLabelWithoutControl: it holds one of two inputs
            <label key={choice.const} class="check">
              {isMultiple ? (
                <input type="checkbox" {...shared} />
              ) : (
                <input type="radio" required={required} {...shared} />
              )}
              {choice.title ?? choice.const}
            </label>
          );
        })}
      </fieldset>
    );
  }

  const shared = { name, required, defaultValue: String(field.default ?? ""), autocomplete: "off" };
  return (
    <Field label={title} hint={hint}>
      {field.type === "number" || field.type === "integer" ? (
        <input
          {...shared}
          type="number"
          step={field.type === "integer" ? 1 : "any"}
          min={field.minimum ?? undefined}
          max={field.maximum ?? undefined}
        />
      ) : (
        <input
          {...shared}
          type={(inputTypes.get(field.format ?? "") ?? "text") as "text"}
          minLength={field.minLength ?? undefined}
          maxLength={field.maxLength ?? undefined}
          // A schema's pattern may match anywhere; an input's must match the whole value.
          pattern={field.pattern ? `.*(?:${field.pattern}).*` : undefined}
        />
      )}
    </Field>
  );
}
