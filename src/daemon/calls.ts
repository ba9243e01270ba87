import { AsyncIteratorClass, ORPCError, ValidationError } from "@orpc/server";
import { authorise, type CallInterceptor, type Right } from "../api/operation";
import { Topic } from "../common/async";
import { errorStatuses, MusterError, messageOf } from "../common/errors";
import { limits } from "../common/limits";
import { oneLine } from "../common/text";
import { diskFullAdvice, isDiskFull } from "../store/patient-writes";
import type { Features } from "./features";
import { isGrantable } from "./operations";

// What would take a session on another machine for missing, just after a start.
const needsFleet = /^(sessions\.(?!hook)|messages\.|inbox\.|layout\.)/;

function describeInvalid({ issues }: ValidationError): string {
  const problems = issues.map((issue) => {
    const field = issue.path?.map((part) => String(typeof part === "object" ? part.key : part)).join(" ") || "input";
    // A bad key of a record keeps its own message one level down.
    return `${field}: ${(issue as { issues?: { message: string }[] }).issues?.[0]?.message ?? issue.message}`;
  });
  return `Invalid ${oneLine(problems.join("; "), 400)}. Give another value.`;
}

/** Authorises and runs calls, from the socket, browsers and plugins alike. */
export class Calls {
  /** How many that change something are under way. */
  writing = 0;
  /** Carries the name of an operation that is about to run. */
  readonly begun = new Topic<string>();
  private readonly byConnection = new WeakMap<object, { count: number }>();
  private readonly byPlugin = new Map<string, { count: number }>();

  constructor(private readonly features: Features) {}

  readonly guard: CallInterceptor = async ({ next, context, procedure, path, input }) => {
    const { log, fleet } = this.features;
    const { caller, closed, deviceId } = context;
    const [name, right]: [string, Right | undefined] = [path.join("."), procedure["~orpc"].meta.right];
    const plugin = caller.kind === "plugin" ? caller.name : undefined;
    const own = (plugin ? this.byPlugin.get(plugin) : this.byConnection.get(closed)) ?? { count: 0 };
    if (plugin) this.byPlugin.set(plugin, own);
    else this.byConnection.set(closed, own);
    const writes = right === "read" ? 0 : 1;
    own.count++;
    this.writing += writes;
    try {
      if (plugin) this.authorisePlugin(plugin, name, right);
      else authorise(caller, right);
      if ((deviceId || plugin) && own.count > limits.callsAtOnce)
        throw new MusterError("Muster is still working on your other requests. Try again in a moment.", "busy");
      log.debug("call", { operation: name, caller: caller.kind });
      this.begun.emit(name);
      if (needsFleet.test(name)) await fleet.whenKnown();
      const result = await (fleet.divert(name, input, caller) ?? next());
      if (!(Symbol.asyncIterator in Object(result))) return result;
      // A browser's stream keeps its place for as long as it lasts.
      const held = deviceId ? 1 : 0;
      own.count += held;
      return this.guardStream(result as AsyncGenerator, name, () => {
        own.count -= held;
      });
    } catch (error) {
      throw this.toWireError(error, name);
    } finally {
      own.count--;
      this.writing -= writes;
    }
  };

  private guardStream(stream: AsyncGenerator, operation: string, ended: () => void) {
    return new AsyncIteratorClass(
      () => stream.next().catch((error) => Promise.reject(this.toWireError(error, operation))),
      async () => {
        ended();
        await stream.return(undefined);
      },
    );
  }

  private authorisePlugin(plugin: string, operation: string, right: Right | undefined): void {
    const rights = this.features.plugins.admit(plugin);
    if (isGrantable(operation) && (rights.includes(operation) || (right === "read" && rights.includes("read")))) return;
    throw new MusterError(
      `The plugin ${plugin} has no right to ${operation}. Its manifest must ask for that.`,
      "forbidden",
    );
  }

  private toWireError(error: unknown, operation: string): ORPCError<string, unknown> {
    const as = (kind: MusterError["kind"], message: string) =>
      new ORPCError(kind, { message, status: errorStatuses[kind] });
    if (error instanceof MusterError) return as(error.kind, error.message);
    if (error instanceof ORPCError && error.cause instanceof ValidationError)
      return as("usage", describeInvalid(error.cause));
    if (isDiskFull(error)) return as("failure", diskFullAdvice(this.features.paths.state));
    this.features.log.failure(operation)(error);
    return as("failure", `${oneLine(messageOf(error), 400)}. Try again; \`muster logs\` has more.`);
  }
}
