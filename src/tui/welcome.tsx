import { Hints } from "./hints";
import { theme } from "./theme";

export function Welcome() {
  return (
    <box
      position="absolute"
      width="100%"
      height="100%"
      zIndex={2}
      alignItems="center"
      justifyContent="center"
      backgroundColor={theme.bg}
    >
      <box gap={1} maxWidth={50}>
        <text fg={theme.text}>
          <b>No sessions yet. Press n to start one.</b>
        </text>
        <text fg={theme.textMuted}>
          Each session is a coding agent or a shell. The list on the left shows who is working and who needs you.
        </text>
        <box>
          <Hints hints={[["n     ", "start a session"]]} />
          <Hints hints={[["Enter ", "type into the selected session"]]} />
          <Hints hints={[["Ctrl+Q", "come back to the list"]]} />
          <Hints hints={[["q     ", "quit; sessions keep running"]]} />
        </box>
      </box>
    </box>
  );
}
