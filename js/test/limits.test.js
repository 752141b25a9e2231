import assert from "node:assert/strict";
import { test } from "node:test";

import { configMap, rejection, SECRET } from "./support.js";

// The instances are private to the package, so they are caught as they are made.
const memories = [];
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (...args) => {
  const instance = await instantiate(...args);
  if (instance.exports.memory) memories.push(instance.exports.memory);
  return instance;
};

const { build, encrypt, generateKey } = await import("overseal");

const small = { "kustomization.yaml": "resources: [a.yaml]\n", "a.yaml": configMap("a") };

async function assertUsable() {
  assert.equal((await build({ files: small })).resources.length, 1);
}

function nested(levels) {
  const spec = `${"{a: ".repeat(levels - 1)}1${"}".repeat(levels - 1)}`;
  const resource = `apiVersion: v1\nkind: Deep\nmetadata: {name: a}\nspec: ${spec}\n`;
  return { "kustomization.yaml": "resources: [a.yaml]\npatches: [{path: a.yaml}]\n", "a.yaml": resource };
}

function stacked(levels) {
  const overlays = Array.from({ length: levels - 1 }, (_, level) => [
    `${level}/kustomization.yaml`,
    `resources: [../${level + 1}]\n`,
  ]);
  const base = Object.entries(small).map(([name, text]) => [`${levels - 1}/${name}`, text]);
  return { files: new Map([...overlays, ...base]), path: "0" };
}

test("1,000 levels of nesting work, and more are refused", async () => {
  const { yaml, resources } = await build({ files: nested(1000) });
  assert.ok(yaml.endsWith(`${" ".repeat(2 * 999)}a: 1\n`));
  assert.equal(resources[0].kind, "Deep");
  assert.match((await rejection(build({ files: nested(100_000) }), "limit")).message, /1,000/);
  await assertUsable();
});

test("1,000 levels of bases work, and more are refused", async () => {
  // Often enough for the code to be optimised, which changes how much stack it takes.
  for (let round = 0; round < 8; round++) assert.equal((await build(stacked(1000))).resources.length, 1);
  assert.match((await rejection(build(stacked(1500)), "limit")).message, /1,000/);
  await assertUsable();
});

test("a call that is cut short leaves the module usable", async (t) => {
  await assertUsable();
  const before = memories.length;
  // The module asks for the time from deep inside the call.
  const clock = t.mock.method(Date, "now", () => assert.fail("no clock"));
  await rejection(generateKey(), "internal");
  clock.mock.restore();
  await assertUsable();
  assert.equal(memories.length, before + 1);
});

test("memory stays flat over 1,000 builds, good and bad", async () => {
  const key = await generateKey();
  const secret = await encrypt({ content: SECRET, path: "secret.yaml", recipients: [key.recipient] });
  const maps = Array.from({ length: 50 }, (_, index) => configMap(`map-${index}`)).join("---\n");
  const files = {
    "kustomization.yaml": "namePrefix: a-\nresources: [maps.yaml, secret.yaml]\n",
    "maps.yaml": maps,
    "secret.yaml": secret,
  };
  async function builds(count) {
    for (let done = 0; done < count; done += 2) {
      await build({ files, keys: [key.identity] });
      await rejection(build({ files }), "sops-no-key");
    }
    return { instances: memories.length, bytes: memories.at(-1).buffer.byteLength };
  }
  const warm = await builds(20);
  assert.deepEqual(await builds(1000), warm);
});
