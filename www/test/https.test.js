import assert from "node:assert/strict";
import { createHash, X509Certificate } from "node:crypto";
import { test } from "node:test";

import { needs, readTree, run, success, tree } from "../../js/test/support.js";
import { launch, serve } from "../../scripts/browser.ts";
import { drive, SITE } from "./support.js";

test("over HTTPS it renders, shares, and keeps a copy of itself", needs("chromium", "openssl"), async (t) => {
  const cwd = tree();
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=127.0.0.1";
  success(run("openssl", request.split(" "), { cwd }));
  const { key, cert } = readTree(cwd);
  // A service worker needs a certificate that is trusted, not merely ignored.
  const publicKey = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
  const browser = await launch([
    `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`,
  ]);

  const visit = async (app) => {
    assert.match(app.url, /^https:/);
    await app.visit();
    assert.match(await app.shared(), /overlays\/prod/);
    await app.page.waitForFunction(() => navigator.serviceWorker.controller);
    await app.stopServer();
    await app.visit();
  };
  await drive(t, browser, await serve(SITE, { key, cert }), visit).finally(() => t.after(() => browser.close()));
});
