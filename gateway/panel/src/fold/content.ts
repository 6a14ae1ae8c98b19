import type { Block, ToolContent } from "../protocol/types";

/** Returns a new list with `added` at its end, where `join` merges the neighbours that it can. */
function append<T>(list: T[], added: T[], join: (left: T, right: T) => T | undefined): T[] {
  const result = [...list];
  for (const item of added) {
    const last = result.at(-1);
    const joined = last && join(last, item);
    if (joined) result[result.length - 1] = joined;
    else result.push(item);
  }
  return result;
}

function joinText(left: Block, right: Block): Block | undefined {
  if (left?.type !== "text" || right?.type !== "text") return undefined;
  return { ...left, text: (left.text ?? "") + (right.text ?? "") };
}

export const appendBlocks = (list: Block[], added: Block[]) => append(list, added, joinText);

export const appendToolContent = (list: ToolContent[], added: ToolContent[]) =>
  append(list, added, (left, right) => {
    const content = left.type === "content" && right?.type === "content" && joinText(left.content, right.content);
    return content ? { ...left, content } : undefined;
  });

export const textOf = (blocks: Block[] = []) =>
  blocks.map((block) => (block.type === "text" && block.text) || "").join("");
