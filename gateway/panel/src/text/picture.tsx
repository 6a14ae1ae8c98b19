import { Dialog, openDialog } from "../ui/dialog";

/** An image whose bytes are already here, as a data: address. A click enlarges it. */
export function Picture({ source, label }: { source: string; label: string }) {
  const image = <img src={source} alt={label} />;
  const enlarge = () =>
    openDialog(
      <Dialog title={label} kind="wide">
        <img src={source} alt={label} />
      </Dialog>,
    );
  return (
    <button type="button" class="picture" title="Enlarge" onClick={enlarge}>
      {image}
    </button>
  );
}
