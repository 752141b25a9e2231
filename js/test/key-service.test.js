import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { build, decrypt, encrypt, generateKey } from "overseal";

import { rejection } from "./support.js";

const ARN = "arn:aws:kms:eu-west-1:123456789012:alias/sops";
const GCP = "projects/p/locations/l/keyRings/r/cryptoKeys/k";
const secret = (name) =>
  `apiVersion: v1\nkind: Secret\nmetadata:\n    name: ${name}\nstringData:\n    ${name}: clear-${name}\n`;

/** It keeps each data key under a number, which only the same key gets back. */
function service() {
  const stored = [];
  const calls = { wrap: [], unwrap: [], mostAtOnce: 0 };
  let running = 0;
  const keyService = {
    async wrap(key, dataKey) {
      calls.wrap.push(key);
      await setImmediate();
      return `number ${stored.push({ key, dataKey }) - 1}`;
    },
    async unwrap(key, enc) {
      calls.unwrap.push(key);
      calls.mostAtOnce = Math.max(calls.mostAtOnce, ++running);
      await setImmediate();
      running--;
      const entry = stored[enc.split(" ")[1]];
      assert.deepEqual(key, entry.key);
      return Buffer.from(entry.dataKey);
    },
  };
  return { keyService, calls };
}

const encrypted = (name, options) =>
  encrypt({ content: secret(name), path: "a.yaml", encryptedRegex: "^stringData$", ...options });

test("the hook gets each kind of key by the fields of its entry, and one answer opens a file", async () => {
  const { keyService, calls } = service();
  const recipients = [`${ARN}+role`, GCP, "https://shop.vault.test/keys/sops/v1", "https://vault.test/v1/a/b/keys/c"];
  const content = await encrypted("db", { recipients, keyService });
  assert.deepEqual(calls.wrap, [
    { service: "kms", arn: ARN, role: "role", aws_profile: "" },
    { service: "gcp_kms", resource_id: GCP },
    { service: "azure_kv", vault_url: "https://shop.vault.test", name: "sops", version: "v1" },
    { service: "hc_vault", vault_address: "https://vault.test", engine_path: "a/b", key_name: "c" },
  ]);
  assert.equal(await decrypt({ content, path: "a.yaml", keyService }), secret("db"));
  assert.equal(calls.unwrap.length, 1);
});

test("key groups and an encryption context come from .sops.yaml", async () => {
  const { keyService, calls } = service();
  const groups = `[{kms: [{arn: '${ARN}', context: {app: shop}}]}, {gcp_kms: [{resource_id: ${GCP}}]}]`;
  const files = { ".sops.yaml": `creation_rules:\n- key_groups: ${groups}\n`, "a.yaml": secret("db") };
  const content = await encrypt({ files, path: "a.yaml", keyService });
  assert.deepEqual(
    calls.wrap.map((key) => key.context),
    [{ app: "shop" }, undefined],
  );
  assert.equal(await decrypt({ content, path: "a.yaml", keyService }), secret("db"));
});

test("a build unwraps its files side by side, and seals under a new data key", async () => {
  const { keyService, calls } = service();
  const files = { ".sops.yaml": `creation_rules:\n- kms: ${ARN}\n` };
  for (const name of ["a", "b", "c"]) files[`${name}.yaml`] = await encrypted(name, { recipients: [ARN], keyService });
  files["kustomization.yaml"] = "resources: [a.yaml, b.yaml, c.yaml]\n";
  const { resources } = await build({ files, keyService });
  assert.deepEqual(resources[2].stringData, { c: "clear-c" });
  assert.deepEqual([calls.unwrap.length, calls.mostAtOnce], [3, 3]);

  files["kustomization.yaml"] =
    "secretGenerator:\n- {name: a, literals: [a=clear]}\n- {name: b, literals: [b=clear]}\n";
  const sealed = await build({ files, keyService, secrets: "seal" });
  assert.equal(calls.wrap.length, 5);
  const opened = await decrypt({ content: JSON.stringify(sealed.resources[1]), path: "b.json", keyService });
  assert.equal(atob(JSON.parse(opened).data.b), "clear");
});

test("a key at hand comes before the hook", async () => {
  const { keyService, calls } = service();
  const { identity, recipient } = await generateKey();
  const content = await encrypted("db", { recipients: [ARN, recipient], keyService });
  assert.equal(await decrypt({ content, path: "a.yaml", keys: [identity], keyService }), secret("db"));
  assert.deepEqual(calls.unwrap, []);
});

test("a hook that is missing, fails or gives the wrong thing is an error", async () => {
  const content = await encrypted("db", { recipients: [ARN], keyService: service().keyService });
  const open = (keyService) => decrypt({ content, path: "a.yaml", keyService });
  const denial = new Error("access denied");
  const error = await rejection(open({ unwrap: () => Promise.reject(denial) }), "sops-no-key");
  assert.match(error.message, /access denied/);
  assert.equal(error.cause, denial);
  assert.match((await rejection(open({ unwrap: () => "text" }), "sops-no-key")).message, /must give a Uint8Array/);
  await rejection(open({ unwrap: () => new Uint8Array(32) }), "sops-tampered");
  await rejection(open(undefined), "sops-no-key");
  await rejection(open({}), "usage");
  assert.match((await rejection(encrypted("db", { recipients: [ARN] }), "sops-recipients")).message, /keyService/);
  const unversioned = { recipients: ["https://shop.vault.test/keys/sops"], keyService: service().keyService };
  assert.match((await rejection(encrypted("db", unversioned), "sops-recipients")).message, /must end in a version/);
});
