import { FileText } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Block } from "../protocol/types";
import { labelOf } from "../state/draft";
import { Output } from "../text/output";
import { Picture } from "../text/picture";
import { Disclosure, SafeLink } from "../ui/controls";
import { RawRow } from "./note";

/** The address of a block's own bytes, if they are of the given medium. */
export function dataUrl({ data, mimeType = "" }: Block, medium: "image" | "audio") {
  const isMedium = mimeType.startsWith(`${medium}/`) && /^\w+\/[\w.+-]+$/.test(mimeType);
  return data && isMedium ? `data:${mimeType};base64,${data}` : undefined;
}

/** One content block. The caller decides how text is drawn. */
export function BlockView({ block, text }: { block: Block; text: (text: string) => ComponentChildren }) {
  switch (block.type) {
    case "text":
      return <>{text(block.text ?? "")}</>;
    case "image": {
      const source = dataUrl(block, "image");
      return source ? <Picture source={source} label="Image" /> : <Reference href={block.uri} label="Image" />;
    }
    case "audio": {
      const source = dataUrl(block, "audio");
      // biome-ignore lint/a11y/useMediaCaption: an agent's audio comes with none
      return source ? <audio controls src={source} /> : <Reference label="Audio" />;
    }
    case "resource_link":
      return <Reference href={block.uri} label={labelOf(block)} />;
    case "resource": {
      const content = block.resource?.text;
      if (content === undefined) return <Reference href={block.resource?.uri} label={labelOf(block)} />;
      const summary = (
        <>
          <FileText /> <span class="ellipsis">{labelOf(block)}</span>
        </>
      );
      return <Disclosure summary={summary}>{() => <Output text={content} />}</Disclosure>;
    }
    default:
      return <RawRow label={`Content of type ${block.type}`} value={block} />;
  }
}

function Reference({ href, label }: { href?: string; label: string }) {
  return (
    <span class="chip">
      <FileText />
      <span class="ellipsis">
        <SafeLink href={href}>{label}</SafeLink>
      </span>
    </span>
  );
}
