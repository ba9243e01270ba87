/** A failure that the user can act on. Its message names the cause and the next step. */
export class MusterError extends Error {
  constructor(
    message: string,
    readonly kind: "failure" | "usage" = "failure",
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The system's code for an error, such as ENOENT. */
export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
