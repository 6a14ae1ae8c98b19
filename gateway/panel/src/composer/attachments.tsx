import { FileText, X } from "lucide-preact";
import { dataUrl } from "../conversation/blocks";
import type { Block } from "../protocol/types";
import type { Attachment, Draft } from "../state/draft";
import { Output } from "../text/output";
import { Picture } from "../text/picture";
import { IconButton } from "../ui/controls";
import { Dialog, openDialog } from "../ui/dialog";
import { focusComposer } from "./focus";

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
export const acceptedImages = imageTypes.join(",");
const largestImage = 10 << 20;

export async function imageAttachment(file: File): Promise<Attachment> {
  if (!imageTypes.includes(file.type)) {
    throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image. Type @ to mention a file in the workspace.`);
  }
  if (!file.size) throw new Error(`${file.name} is empty.`);
  if (file.size > largestImage) throw new Error(`${file.name} is over 10 MB. Attach a smaller image.`);
  const data = new Uint8Array(await file.arrayBuffer()).toBase64();
  return { label: file.name, block: { type: "image", mimeType: file.type, data } };
}

const contentOf = (block: Block) => block.resource?.text ?? block.text ?? block.uri ?? "";

/** What will go with the prompt. Each can be opened, to see exactly what the agent will get. */
export function Attachments({ draft }: { draft: Draft }) {
  const attachments = draft.attachments.value;
  if (!attachments.length) return null;
  const remove = (index: number) => {
    draft.setAttachments(attachments.toSpliced(index, 1));
    focusComposer();
  };
  const preview = ({ label, block }: Attachment) =>
    openDialog(
      <Dialog title={label} kind="wide">
        <Output text={contentOf(block)} />
      </Dialog>,
    );
  return (
    <ul class="attachments" aria-label="Attachments">
      {attachments.map((attachment, index) => {
        const { label, block } = attachment;
        const image = dataUrl(block, "image");
        return (
          <li key={index} class="chip">
            {image ? (
              <Picture source={image} label={label} />
            ) : (
              <button type="button" class="attachment-name" title={label} onClick={() => preview(attachment)}>
                <FileText /> <span class="ellipsis">{label}</span>
              </button>
            )}
            <IconButton icon={X} label={`Remove ${label}`} onClick={() => remove(index)} />
          </li>
        );
      })}
    </ul>
  );
}
