// The one reader of every agent's transcript.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { limits } from "../common/limits";
import type { Entry, Kept, Transcript } from "./definition";

/** Where reading stopped: a byte offset in that very file, or whatever an agent with a database counts by. */
export type Cursor = { file: string; inode: number; offset: number };

export function filesMatching(dir: string, pattern: string): string[] {
  return existsSync(dir)
    ? [...new Bun.Glob(pattern).scanSync({ cwd: dir, followSymlinks: true, absolute: true, dot: true })]
    : [];
}

/** For `list`: the files' conversations, by a pattern whose first group is the id. */
export const conversationsIn = (files: string[], idPattern: RegExp): Kept[] =>
  files.flatMap((file) => {
    const [id, at] = [idPattern.exec(file)?.[1], statSync(file, { throwIfNoEntry: false })?.mtimeMs];
    return id && at ? { file, id, at } : [];
  });

const startOf = (file: string) =>
  Bun.file(file)
    .slice(0, 256 * 1024)
    .text();

/** The folder in which a conversation began, if its transcript says. */
export async function folderOf({ file, dir }: Kept): Promise<string | undefined> {
  if (dir) return dir;
  const [, written = ""] = /"(?:cwd|workDir)":("\/(?:[^"\\]|\\.)*")/.exec(await startOf(file)) ?? [];
  return parse(written) as string | undefined;
}

/** A file's first line as JSON, if it is that. */
export const firstRecord = async (file: string): Promise<unknown> =>
  parse((await startOf(file)).split("\n", 1)[0] ?? "");

function parse(line: string): unknown {
  try {
    // Trimming drops the byte order mark that an editor may have added.
    return JSON.parse(line.trimStart());
  } catch {
    return undefined;
  }
}

function entriesIn(transcript: Transcript, lines: Buffer, isSkipped?: (line: Buffer) => boolean): Entry[] {
  const entries: Entry[] = [];
  for (let start = 0, end = lines.indexOf(10); end >= 0; start = end + 1, end = lines.indexOf(10, start))
    if (end > start && !isSkipped?.(lines.subarray(start, end)))
      entries.push(...transcript.read(parse(lines.toString("utf8", start, end))));
  return entries;
}

const offsetIn = (file: string, inode: number, from: Cursor | undefined) =>
  from?.file === file && from.inode === inode ? from.offset : 0;

const chunkBytes = 1024 * 1024;
let chunk = Buffer.alloc(0);

/** All that follows the cursor, a piece at a time. A line past the limit is passed over, and what a tool printed may be. */
export function* readOnwards(
  transcript: Transcript,
  { file, id }: { file: string; id: string },
  from: Cursor | undefined,
) {
  const { ino: inode, size } = statSync(file);
  const saved = offsetIn(file, inode, from);
  if (transcript.rows) {
    // A row may have been written in the very millisecond of the last one read.
    const { records, offset } = transcript.rows(file, id, saved - 1);
    yield {
      entries: records.flatMap(transcript.read),
      cursor: { file, inode, offset: Math.max(offset, saved) },
      bytes: 0,
    };
    return;
  }
  const descriptor = openSync(file, "r");
  try {
    for (let offset = saved <= size ? saved : 0, wanted = chunkBytes; ; ) {
      if (chunk.length < wanted) chunk = Buffer.allocUnsafe(wanted);
      const read = chunk.subarray(0, readSync(descriptor, chunk, 0, wanted, offset));
      const bytes = read.lastIndexOf(10) + 1 || (read.length >= limits.transcriptLineBytes ? read.length : 0);
      if (bytes === 0 && read.length < wanted) return;
      wanted = bytes === 0 ? wanted * 4 : chunkBytes;
      offset += bytes;
      if (bytes > 0)
        yield {
          entries: entriesIn(transcript, read.subarray(0, bytes), transcript.isOnlyOutput),
          cursor: { file, inode, offset },
          bytes,
        };
    }
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Reads on from the cursor, though no further back than `mostBytes` from the end. A half-written last line is left
 * for next time, a file that was replaced or cut is read afresh, and a record that is not known is passed over.
 */
export async function readTranscript(
  transcript: Transcript,
  source: { file: string; id: string },
  from: Cursor | undefined,
  mostBytes: number,
): Promise<{ entries: Entry[]; cursor: Cursor; isWhole: boolean }> {
  const { file, id } = source;
  const { ino: inode, size } = statSync(file);
  const saved = offsetIn(file, inode, from);
  if (transcript.rows) {
    const { records, offset } = transcript.rows(file, id, saved);
    return { entries: records.flatMap(transcript.read), cursor: { file, inode, offset }, isWhole: true };
  }
  const start = Math.max(saved <= size ? saved : 0, size - mostBytes);
  const bytes = Buffer.from(start < size ? await Bun.file(file).slice(start, size).arrayBuffer() : new ArrayBuffer(0));
  const end = bytes.lastIndexOf("\n") + 1;
  return {
    entries: entriesIn(transcript, bytes.subarray(0, end)),
    cursor: { file, inode, offset: start + end },
    isWhole: start === 0,
  };
}
