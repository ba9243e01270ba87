// Choices that both the daemon and its clients offer.

export const worktreeLocations = ["central", "subdir", "sibling"] as const;

/** A new conversation, the folder's last one, or one picked in the agent's own list. */
export const startModes = ["new", "continue", "resume"] as const;
export type StartMode = (typeof startModes)[number];

/** What becomes of Muster's own worktree when its last session is removed. */
export const worktreeFates = ["remove", "keep", "merge"] as const;
export type WorktreeFate = (typeof worktreeFates)[number];

export const bannerFonts = ["tiny", "block", "shade", "slick", "huge", "grid", "pallet"] as const;

/** The item that is `step` places on, going round. */
export const cycle = <T>(items: readonly T[], item: T, step: number): T =>
  items.at((items.indexOf(item) + step) % items.length) ?? item;

export const clamp = (value: number, least: number, most: number): number => Math.max(Math.min(value, most), least);
