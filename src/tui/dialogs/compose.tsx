import { createSignal } from "solid-js";
import { problemOf, withoutFlags } from "../../client/ui-wording";
import { oneLine, plural } from "../../common/text";
import type { SessionView } from "../../daemon/api-types";
import { createTextArea } from "../draw/text-area";
import { useUi } from "../state/ui";
import { createSubmission, Dialog, Note } from "./dialog";

/** One message, queued for several sessions. */
export function Compose(props: { recipients: SessionView[] }) {
  const ui = useUi();
  const { problem, submit } = createSubmission();
  // After a failure only those who did not get it are left, so that nobody gets it twice.
  const [remaining, setRemaining] = createSignal(props.recipients);
  const area = createTextArea();

  async function send(): Promise<void> {
    const text = area.text();
    const failures = new Set<string>();
    const held: string[] = [];
    for (const recipient of remaining()) {
      try {
        const receipt = await ui.store.api.messages.send({ session: recipient.id, text });
        if (receipt?.reason && receipt.reason !== "being typed")
          held.push(` Held for "${recipient.name}": ${withoutFlags(receipt.reason)}.`);
        setRemaining(remaining().filter((other) => other !== recipient));
      } catch (error) {
        failures.add(problemOf(error));
      }
    }
    if (failures.size > 0) throw new Error([...failures].join(" "));
    ui.say(`Queued for ${plural(props.recipients.length, "session")}.${held.join("")}`);
  }

  const names = () =>
    `To ${oneLine(
      remaining()
        .map(({ name }) => name)
        .join(", "),
    )}`;
  return (
    <Dialog
      title={`Message ${plural(remaining().length, "session")}`}
      problem={problem()}
      keys={[{ keys: "enter", hint: "send", run: () => submit(send) }, area.newLine]}
    >
      <Note text={names()} />
      <area.View />
    </Dialog>
  );
}
