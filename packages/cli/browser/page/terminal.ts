/** The command that gives the figures shown. */
import { card, commandWords, html, note, show } from "../dom.ts";
import { simulateCommand, type Variant } from "../whatif/mod.ts";

/** The card, and the function that keeps it in step with a variant. */
export function terminalCard() {
  const command = html("pre", { class: "command", id: "command", tabindex: 0 });
  const where = note("");
  const copy = html("button", { type: "button", class: "corner" }, "Copy");
  copy.onclick = () => {
    // Where the clipboard is closed to the page, the selection is ready for the reader's own keys.
    getSelection()?.selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent).catch(() => undefined);
  };
  const follow = (variant: Variant) => {
    const { setup, settings } = variant;
    const cut = setup.hasCutPath ? " A path outside it has only its last part here, so complete that first." : "";
    show(command, ...commandWords(simulateCommand(setup, settings, variant.scenarioAt())));
    where.textContent = `Run it in the folder where this page was made.${cut}`;
  };
  const root = card("The same in a terminal", copy, command, where);
  root.classList.add("terminal");
  return { root, follow };
}
