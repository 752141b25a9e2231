import assert from "node:assert/strict";
import { test } from "node:test";

import { withSource } from "../src/workspace/sources.ts";

test("a source joins those of overseal.yaml, however they are written", () => {
  const added = (text) => withSource(new Map([["overseal.yaml", text]]), "oci://a", "b").get("overseal.yaml");
  assert.equal(added("version: 1"), 'version: 1\nsources:\n  "oci://a": "b"\n');
  assert.equal(added("sources: {x: y}\n"), 'sources: {"oci://a": "b", x: y}\n');
  assert.equal(added("sources:\ncheck: {}\n"), 'sources:\n  "oci://a": "b"\ncheck: {}\n');
  assert.equal(
    added("sources: # c\r\n  # d\r\n    x: y\r\n"),
    'sources: # c\r\n    "oci://a": "b"\r\n  # d\r\n    x: y\r\n',
  );
});
