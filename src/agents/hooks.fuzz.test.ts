import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { expectFailure, expectVerdict, fuzzing, mutated, textFrom } from "../../test/support/fuzz";
import { grants } from "../common/guard";
import { decide } from "../guard/policy";
import { classify } from "./failures";
import { allAgents } from "./registry";

const id = "11111111-2222-4333-8444-555555555555";
const often = { ...fuzzing, numRuns: fuzzing.numRuns * 5 };
const those = (part: string) => allAgents().filter((agent) => agent[part]);

const tool = {
  tool_name: "Bash",
  tool_use_id: "call",
  tool_input: { command: "ls", questions: [{ question: "Why?" }] },
};
const failure = {
  error: "rate_limit",
  error_details: "429",
  last_assistant_message: "429",
  message: "429",
  status: 429,
};
const payloads = Object.entries({
  SessionStart: { source: "startup" },
  UserPromptSubmit: { prompt: "hello" },
  PreToolUse: tool,
  PermissionRequest: tool,
  PostToolUse: tool,
  PostToolUseFailure: tool,
  StopFailure: failure,
  Retry: failure,
  Notification: { notification_type: "idle_prompt" },
  Stop: {},
  Idle: {},
  Working: {},
  Shown: {},
}).flatMap(([hook_event_name, fields]) =>
  [{}, { agent_id: "sub" }].map((who) => ({ hook_event_name, session_id: id, ...who, ...fields })),
);

test.each(those("readHook"))("a damaged hook of $name is well-formed, and idle only if it says so", ({ readHook }) => {
  const property = fc.property(mutated(payloads), (payload) => {
    const { verdict, live, conversationId = id, prompt = "", tool } = readHook(payload) ?? {};
    expect(conversationId).toMatch(/^\w[\w-]+$/);
    expect([prompt, tool?.id ?? ""]).toEqual([expect.any(String), expect.any(String)]);
    for (const one of [verdict, live].filter(Boolean)) {
      expectVerdict(one);
      if (one.status !== "idle") continue;
      expect(["SessionStart", "Stop", "Idle", "idle_prompt"]).toContainAnyValues([
        payload.hook_event_name,
        payload.notification_type,
      ]);
      expect(payload.agent_id).not.toBe("sub");
    }
  });
  fc.assert(property, often);
});

test.each(those("stateFiles"))("a damaged state file of $name is idle only if it says so", ({ stateFiles }) => {
  const states = ["busy", "waiting", "idle", "shell"].map((status) => ({
    status,
    sessionId: id,
    startedAt: 1,
    waitingFor: "you",
  }));
  for (const state of states) expect(stateFiles.read(state).conversationId).toBe(id);
  const property = fc.property(mutated(states), (state) => {
    const report = stateFiles.read(state);
    if (!report) return;
    expectVerdict(report.verdict);
    expect([report.conversationId, Number.isFinite(report.startedAt)]).toEqual([id, true]);
    expect(report.verdict.status === "idle").toBe(["idle", "shell"].includes(state.status));
  });
  fc.assert(property, often);
});

test.each(those("readStatusCode"))("a status code counts only if it is $name's own", ({ name, readStatusCode }) => {
  const word = fc.oneof(fc.constantFrom(name, "idle", "done", "working", "constructor", "__proto__"), fc.string());
  const property = fc.property(fc.record({ app: word, state: word }, { requiredKeys: [] }), (fields) => {
    const verdict = readStatusCode(fields);
    if (verdict) expectVerdict(verdict);
    expect(verdict?.status === "idle").toBe(fields.app === name && ["idle", "done"].includes(fields.state));
  });
  fc.assert(property, often);
});

test("whatever a limit's message says, it ends at a real time, or at none", () => {
  const when = textFrom("in |at |1|30|99999999|.|:| |ms|s|m|h|days|pm|Jan |Feb |Foo |th, |2030 ".split("|"), 6);
  const property = fc.property(when, (when) => expectFailure(classify({ status: 429, message: `Try again ${when}` })));
  fc.assert(property, often);
});

describe.each(those("canBeGuarded"))("the guard, with the tools of $name", ({ launch }) => {
  let tools: unknown;
  const command = (given) => {
    tools = given;
    return "guard";
  };
  launch({
    ...{ configured: { args: [] }, args: [], env: { HOME: "/nowhere" }, gitDirs: [], filesDir: "/files" },
    ...{ hookCommand: () => "hook", guard: { workspace: "/work", env: {}, command } },
  });
  const scope = { workspace: "/work", cwd: "/work", executables: [], tools, realPath: (path) => path };
  const decision = (may, name, input) => decide({ name, input: input ?? {} }, { ...scope, may }).kind;

  test("a reader never edits, and a command that is not text never runs", () => {
    const inputs = [{ command: "ls" }, { file_path: "/work/a" }, { command: "*** Begin Patch\n*** Add File: a\n+a\n" }];
    const property = fc.property(mutated(inputs), (input) => {
      for (const name of [...tools.editing, ...tools.patching]) {
        expect(decision([], name, input)).toBe("deny");
        expect(decision(grants, name, input)).not.toBe("allow");
      }
      if (typeof input?.command !== "string") expect(decision(grants, tools.shell[0], input)).toBe("deny");
    });
    fc.assert(property, fuzzing);
  });

  test("any command line gets a decision, and a reader's is never left to the agent", () => {
    const words = "ls ,cat ,git ,status ,push ,sh -c ,env ,xargs ,find ,sed ,-i ,a ,for a in b; do ,; done,<<E\n,\nE\n";
    const property = fc.property(textFrom([...words.split(","), ..."\"'`$(){}<>|&;\\\n#=* "]), (command) => {
      const [reader, trusted] = [[], grants].map((may) => decision(may, tools.shell[0], { command }));
      expect(reader).toBe(trusted === "allow" ? "allow" : "deny");
    });
    fc.assert(property, often);
  });
});
