import { Brain, Info } from "lucide-preact";
import { useState } from "preact/hooks";
import { textOf } from "../fold/content";
import type { Block, Message } from "../protocol/types";
import { InspectButton } from "../record/inspector";
import { Markdown } from "../text/markdown";
import { CopyButton, Disclosure } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { fullTime, shortTime } from "../ui/format";
import { useSeen } from "../ui/hooks";
import { BlockView } from "./blocks";
import { useWhole } from "./context";

const asMarkdown = (text: string) => <Markdown text={text} />;

export function MessageRow({ message, streaming, isHit }: { message: Message; streaming: boolean; isHit: boolean }) {
  const { role } = message;
  if (role !== "user" && role !== "assistant") {
    const summary =
      role === "thought" ? (
        <>
          <Brain /> <span>{streaming ? "Thinking…" : "Thought"}</span>
        </>
      ) : (
        <>
          <Info /> <span>System message</span>
        </>
      );
    return (
      <Disclosure class="thought" summary={summary} open={isHit} actions={<InspectButton item={message} />}>
        {() => <Content message={message} />}
      </Disclosure>
    );
  }
  return (
    <article class={`message ${role}`} aria-label={role === "user" ? "You" : "Agent"}>
      <Content message={message} hasActions />
    </article>
  );
}

function Actions({ message }: { message: Message }) {
  return (
    <div class="message-actions">
      <time dateTime={message.at} title={fullTime(message.at)}>
        {shortTime(message.at)}
      </time>
      {!message.truncated && <CopyButton text={textOf(message.content)} label="Copy message" />}
      <InspectButton item={message} />
    </div>
  );
}

/** A message's blocks. What a snapshot left out, such as a large image, is fetched when it comes into view. */
function Content({ message, hasActions }: { message: Message; hasActions?: boolean }) {
  const { ref, seen } = useSeen(message.truncated === true);
  const { whole, failure } = useWhole(message, seen);
  return (
    <>
      <div ref={ref} class="blocks">
        {message.role === "user" ? (
          <PromptBlocks blocks={whole.content} />
        ) : (
          whole.content.map((block, index) => <BlockView key={index} block={block} text={asMarkdown} />)
        )}
        <FailureNotice failure={failure} />
      </div>
      {hasActions && <Actions message={whole} />}
    </>
  );
}

/** What the user wrote stays as they wrote it. */
export function PromptBlocks({ blocks }: { blocks: Block[] }) {
  return blocks.map((block, index) => (
    <BlockView key={index} block={block} text={(text) => <PlainText text={text} />} />
  ));
}

function PlainText({ text }: { text: string }) {
  const [limit, setLimit] = useState(1500);
  return (
    <p class="plain">
      {text.slice(0, limit)}
      {text.length > limit && (
        <button type="button" class="text-button" onClick={() => setLimit(limit + 50_000)}>
          … Show more
        </button>
      )}
    </p>
  );
}
