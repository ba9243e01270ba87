// One seeded sequence, so that a run can be made again.
let state = 1;

export function seedWith(seed: number): void {
  state = (Bun.hash.crc32(String(seed)) % 2147483646) + 1;
}

export function random(): number {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

export const pick = <T>(list: T[]) => list[Math.floor(random() * list.length)];
