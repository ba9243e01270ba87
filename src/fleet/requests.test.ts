import { expect, test } from "bun:test";
import { limits } from "../common/limits";
import { Board } from "./board";
import { Requests } from "./requests";

test("a full fleet takes no more requests", async () => {
  const board = new Board();
  const requests = new Requests({ parts: { board, link: { require: async () => ({}) } } });
  for (let number = 0; number < limits.requests; number++)
    board.requests.set(`r-${number}`, { wanted: "run", wish: { name: `n${number}` } });
  await expect(requests.add({ name: "last" }, {})).rejects.toThrow("at most 20000 requests");
});
