// Values as people write them.
import { z } from "zod";

export const argument = z.string().refine((text) => !text.includes("\0"), "must not contain a NUL character");
export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be letters, digits and underscores");

export const word = z.string().trim().toLowerCase();
export const scalar = z
  .union(
    [argument, z.number().refine(Number.isSafeInteger, "must be in quotes, to stay as written"), z.boolean()],
    "must be text in quotes",
  )
  .transform(String);
export const environment = z.record(variableName, scalar).default({});
// Variables and `muster config set` give text.
export const flag = z.union([z.boolean(), word.pipe(z.stringbool())], "must be true or false");
const wholeNumber = "must be a whole number, 0 or more";
export const count = z
  .union([z.int(), word.regex(/^\d+$/, wholeNumber).transform(Number)], wholeNumber)
  .pipe(z.int().min(0).max(1000));

export const amount = z
  .union([z.number(), word.regex(/^\d+(\.\d+)?$/, "must be a number").transform(Number)], "must be a number")
  .pipe(z.number().min(0));
