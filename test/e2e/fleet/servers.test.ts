import { describe, expect, test } from "bun:test";
import { createAccount, createOperator, createUser, encodeAccount, encodeOperator, encodeUser } from "@nats-io/jwt";
import { credentials, seedOf } from "../../../src/fleet/authority";
import { natsCluster, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { until } from "../../support/world";

const asNotepadSaves = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`;

/** The files of a server's owner, who has an operator with a signing key, a system account and another account. */
async function writeOperator(world) {
  const [operator, signing, system, other] = [createOperator(), createOperator(), createAccount(), createAccount()];
  const limits = { subs: -1, data: -1, payload: -1, conn: -1, imports: -1, exports: -1, wildcards: true };
  const preloaded = [];
  for (const [name, account] of Object.entries({ system, other })) {
    const user = createUser();
    world.write(`repo/${name}.creds`, asNotepadSaves(credentials(await encodeUser(name, user, account), user)));
    preloaded.push(
      `${account.getPublicKey()}: ${await encodeAccount(name, account, { limits }, { signer: operator })}`,
    );
  }
  for (const [name, pair] of Object.entries({ operator, signing, stranger: createOperator() }))
    world.write(`repo/${name}.nk`, asNotepadSaves(seedOf(pair)));
  const claims = { system_account: system.getPublicKey(), signing_keys: [signing.getPublicKey()] };
  const jwt = await encodeOperator("theirs", operator, claims);
  world.write("theirs.conf", `operator: ${jwt}\nresolver_preload {\n${preloaded.join("\n")}\n}`);
}

describe.skipIf(!natsProgram)("a fleet is served", () => {
  test("by a server with an operator of its own, and a wrong key changes nothing", async () => {
    await using fleet = new TestFleet();
    const { hub } = fleet;
    await writeOperator(hub);
    const { nodes, start, addresses } = natsCluster(hub, 1, "theirs.conf");
    start(nodes[0]);
    await until(() => hub.file("n0.log").includes("Server is ready"));
    const init = ["fleet", "init", "--server", addresses];
    const using = (key, creds = "system") => [
      ...init,
      "--operator-key",
      `${key}.nk`,
      "--system-creds",
      `${creds}.creds`,
    ];

    expect(await hub.refusal(...init)).toContain("give --operator-key");
    expect(await hub.refusal(...using("operator", "other"))).toContain("its system account");
    await hub.muster(...using("operator"));
    await hub.muster(...using("signing"));
    const far = await fleet.join("far", { isDirect: true, offers: [] });
    expect(await hub.refusal(...using("stranger"))).toContain("refuses that operator key");
    await hub.muster("fleet", "init");
    expect(await hub.muster("fleet", "revoke", "far")).toMatchObject({ isInForce: true });
    await until(async () => (await far.muster("fleet", "status")).membership.problem?.includes("revoked"));

    const own = await hub.muster("fleet", "init", "--host", "127.0.0.1", "--port", String(fleet.port));
    expect(own.membership).toMatchObject({ isConnected: true, servers: [`127.0.0.1:${fleet.port}`] });
  });

  test("with its owner's certificate, which can be renewed", async () => {
    await using fleet = new TestFleet();
    const { hub } = fleet;
    const issue = (name, ...more) =>
      Bun.$`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`
        .cwd(hub.repo)
        .quiet();
    await issue("ca");
    for (const name of ["first", "next"])
      await issue(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:localhost");
    const init = ["fleet", "init", "--port", String(fleet.port)];
    const using = (name) => [...init, "--cert", `${name}.pem`, "--key", `${name}.key`];

    expect(await hub.refusal(...using("absent"), "--dry-run")).toContain("Cannot read");
    expect(await hub.refusal(...using("first"), "--ca", "ca.pem")).toMatch(/altnames.*--host/);
    expect(await hub.refusal(...using("first"), "--host", "localhost")).toMatch(/verify.*--ca/);
    await hub.muster(...using("first"), "--host", "localhost", "--ca", "ca.pem");
    await fleet.join("far", { isDirect: true });
    expect(await hub.muster(...using("next"))).toMatchObject({ cutOff: [], membership: { isTls: true } });
    await fleet.request("one");
    await fleet.reaches("one", { state: "running", machine: "far" });
  });
});
