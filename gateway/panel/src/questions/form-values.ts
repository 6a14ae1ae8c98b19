import type { Choice, FieldSchema, FormSchema } from "../protocol/types";

export const choicesOf = (schema?: FieldSchema): Choice[] | undefined =>
  schema?.oneOf ?? schema?.anyOf ?? schema?.enum?.map((value) => ({ const: value }));

/** Inputs are named by position, since an agent's own names could shadow the form's properties. */
export const inputName = (index: number) => `field-${index}`;

/** Reads a form into the types that its schema names. It throws for what the browser's own checks do not cover. */
export function readForm({ properties = {}, required }: FormSchema, values: FormData) {
  const entries = Object.entries(properties).map(([name, field], index) => {
    const given = values.getAll(inputName(index)).map(String);
    const [text = ""] = given;
    if (field.type === "boolean") return [name, given.length > 0];
    if (field.type === "array") {
      if (!given.length && !required?.includes(name)) return undefined;
      const label = field.title ?? name;
      if (given.length < (field.minItems ?? 0)) throw new Error(`${label}: choose at least ${field.minItems}.`);
      if (given.length > (field.maxItems ?? Infinity)) throw new Error(`${label}: choose at most ${field.maxItems}.`);
      return [name, given];
    }
    if (text === "") return undefined;
    if (field.type === "number" || field.type === "integer") return [name, Number(text)];
    return [name, field.format === "date-time" && !choicesOf(field) ? new Date(text).toISOString() : text];
  });
  return Object.fromEntries(entries.filter((entry) => !!entry));
}
