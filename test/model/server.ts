// A model API on loopback that the real agent CLIs accept, answering from a script.
import { anthropic } from "./anthropic";
import type { Dialect, ModelRequest, Output } from "./dialect";
import { openai } from "./openai";
import { lateGate, type Reply, replyTo } from "./script";

const dialects: Record<string, Dialect> = { "/v1/messages": anthropic, "/v1/responses": openai };
const errorTypes = { 400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error" };
const ungatedLines = 40;

export function startModel() {
  const requests: ModelRequest[] = [];
  const released = new Set<string>();

  async function* lines(gate: string | undefined, signal: AbortSignal) {
    for (let line = 1; !signal.aborted && (gate ? !released.has(gate) : line <= ungatedLines); line++) {
      yield `Step ${line} of the work.\n\n`;
      await Bun.sleep(200);
    }
    yield "Finished.";
  }

  function outputFor(reply: Exclude<Reply, { kind: "fail" }>, signal: AbortSignal): Output {
    if (reply.kind === "text") return { text: [reply.text] };
    return reply.kind === "stream" ? { text: lines(reply.gate, signal) } : { tool: reply };
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const dialect = dialects[new URL(http.url).pathname];
      if (!dialect) return Response.json({}, { status: 404 });
      const request = dialect.read(await http.json());
      if (!request.aside) requests.push(request);
      const reply: Reply = request.aside
        ? { kind: "text", text: '{"title":"Scripted work"}' }
        : replyTo(request.prompts.at(-1) ?? "");
      if (reply.kind === "fail") {
        const error = { type: errorTypes[reply.status] ?? "api_error", message: "The script asked for this failure" };
        return Response.json({ type: "error", error }, { status: reply.status });
      }
      async function* body() {
        const gate = request.aside ? undefined : lateGate(request.prompts.at(-1) ?? "");
        while (gate && !released.has(gate) && !http.signal.aborted) await Bun.sleep(10);
        for await (const event of dialect.write(outputFor(reply, http.signal), request.model)) {
          yield `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
        }
      }
      return new Response(body(), { headers: { "content-type": "text/event-stream" } });
    },
  });

  return {
    url: `http://127.0.0.1:${server.port}`,
    requests,
    /** Lets a reply to [[hold: GATE]] finish, or one to [[late: GATE]] begin. */
    release: (gate: string) => void released.add(gate),
    stop: () => server.stop(true),
  };
}
