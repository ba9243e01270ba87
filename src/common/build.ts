declare const MUSTER_BUILD: { version: string; builtAt: number } | undefined;

/** Stamped by the build script. Unit tests run the source, which has no stamp. */
export const build = typeof MUSTER_BUILD === "undefined" ? { version: "source", builtAt: 0 } : MUSTER_BUILD;
