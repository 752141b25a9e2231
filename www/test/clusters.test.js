import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { render } from "overseal";

import { configMap, run, success, tree } from "../../js/test/support.js";
import { asUpload, DEPLOYMENT, dropFile, eventually, fileIn, scenario, uncompressedZip } from "./support.js";

const below = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const spotlight = (app) => app.editor.locator(".cm-spotlight");
const rows = (app) => app.page.locator(".resources button").evaluateAll((all) => all.map(({ title }) => title));

const CHART = {
  "Chart.yaml": "apiVersion: v2\nname: cache\nversion: 1.0.0\n",
  "values.yaml": "# in megabytes\nsize: 64\n",
  "templates/map.yaml": configMap("cache", "size: {{ .Values.size | quote }}"),
};

const CLUSTER = {
  "clusters/prod/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute:
      REGION: north
  patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/replicas, value: 7}
`,
  "apps/kustomization.yaml": "namespace: shop\nresources: [web.yaml, map.yaml, cache.yaml]\n",
  "apps/web.yaml": DEPLOYMENT,
  "apps/map.yaml": configMap("settings", "region: ${REGION}"),
  "apps/cache.yaml": `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts}
spec: {url: "https://charts.example.com"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cache}
spec:
  chart:
    spec: {chart: cache, sourceRef: {kind: HelmRepository, name: charts}}
  values:
    size: 128
`,
};

const WHOLE = {
  ...CLUSTER,
  ...below("charts/cache", CHART),
  "overseal.yaml": "version: 1\nsources:\n  https://charts.example.com: charts\n",
};

async function openZip(app, files) {
  await app.visit();
  await app.upload("Zip file", asUpload(await uncompressedZip(files)));
  await app.shows(app.status, /in 3 units/);
}

function packed(chart) {
  const cwd = tree(below("cache", chart));
  success(run("tar", ["czf", "cache-1.0.0.tgz", "cache"], { cwd }));
  return join(cwd, "cache-1.0.0.tgz");
}

async function give(app, button, path) {
  const [chooser] = await Promise.all([app.page.waitForEvent("filechooser"), app.press(button)]);
  await chooser.setFiles(path);
}

scenario(
  "a chart renders with its values, and a line leads to the template and the value",
  async (app) => {
    await app.open(CHART);
    await app.shows(app.output, /size: "64"/);
    await app.selectLine("64");
    await app.page.keyboard.type("size: 32");
    await app.output.getByText('"32"').click();
    await app.shows(spotlight(app), /\.Values\.size/);
    await app.press("values.yaml:2", app.history);
    await app.shows(spotlight(app), /size: 32/);
    await app.press("Changes");
    await app.shows(app.page.getByRole("table"), /data\.size\s+"64"\s+"32"/);
  },
  { firefox: true },
);

scenario(
  "a zip opens on its cluster, as a tree of units, and downloads what the package renders",
  async (app) => {
    await openZip(app, WHOLE);
    const offered = await app.picker
      .locator("option")
      .evaluateAll((all) => all.map((each) => `${each.parentNode.label} ${each.text}`));
    assert.deepEqual(offered, ["clusters clusters/prod", "overlays apps", "charts charts/cache"]);
    const units = ["Entry/clusters/prod", "flux-system/Kustomization/apps", "shop/HelmRelease/cache"];
    assert.deepEqual(await rows(app), units);
    await app.page.getByTitle(units[2]).click();
    assert.deepEqual(await rows(app), [...units, "ConfigMap/cache"]);
    await app.page.getByLabel("Filter resources").fill("shop deployment");
    assert.deepEqual(await rows(app), [...units.slice(0, 2), "Deployment/web"]);

    const { yaml } = await render({ files: WHOLE, path: "clusters/prod" });
    assert.equal((await app.download(() => app.choose("Download", "Rendered output"))).toString(), yaml);
    await app.saved(/"kind":"cluster"/);
    await app.page.reload();
    await app.shows(app.status, /in 3 units/);
  },
  { firefox: true },
);

scenario("a line of a cluster leads to its variable, patch or value", async (app) => {
  await openZip(app, WHOLE);
  await app.output.getByText("region: north", { exact: true }).click();
  await app.shows(app.history, /variable\s+clusters\/prod\/apps\.yaml:9/);
  await app.press("clusters/prod/apps.yaml:9", app.history);
  await app.shows(spotlight(app), /REGION: north/);
  await app.output.getByText("replicas: 7").click();
  await app.shows(spotlight(app), /op: replace/);
  await app.output.getByText('size: "128"').click();
  await app.shows(app.history, /apps\/cache\.yaml:13[^]*template\s[^]*charts\/cache\/templates\/map\.yaml:6/);
});

scenario("Changes shows what an edit does to a cluster, and a failed unit hides no other", async (app) => {
  await openZip(app, WHOLE);
  await app.file("apps/cache.yaml");
  await app.replaceText(CLUSTER["apps/cache.yaml"].replace("128", "256"));
  await app.press("Changes");
  await app.shows(app.page.getByRole("table"), /ConfigMap\/cache[^]*data\.size\s+"128"\s+"256"/);

  await app.file("charts/cache/templates/map.yaml");
  await app.replaceText('{{ fail "no room" }}');
  await app.shows(app.page.getByTitle("shop/HelmRelease/cache"), /failed/);
  await app.shows(app.problems, /no room/);
  await app.shows(app.output, /replicas: 7/);
  await app.choose("Download", "Rendered output");
  await app.shows(app.message, /no output until the errors are fixed/);
});

scenario(
  "Changes warns of a field that cannot be updated, and names the units that it could not compare",
  async (app) => {
    await openZip(app, CLUSTER);
    await app.file("apps/web.yaml");
    await app.replaceText(DEPLOYMENT.replaceAll("front", "back"));
    await app.press("Changes");
    const section = app.page.locator("section.changes");
    await app.shows(section.locator("div.caveats"), /Deployment shop\/web: .*selector/);
    await app.shows(section.getByRole("table"), /Deployment\/web in shop · from Kustomization flux-system\/apps/);
    await section.getByText("1 unit could not be compared").click();
    await app.shows(section.locator("details"), /HelmRelease shop\/cache: /);
  },
);

scenario("check marks in a cluster what an API server would refuse", async (app) => {
  await openZip(app, WHOLE);
  await app.file("apps/web.yaml");
  await app.replaceText(`${DEPLOYMENT}  pasued: true\n`);
  await app.shows(app.problems, /pasued/);
  await app.page
    .locator(".cm-lintRange-error", { hasText: /pasued|true/ })
    .first()
    .waitFor();
});

scenario(
  "a chart that a cluster lacks is named, and can be dropped in as an archive",
  async (app) => {
    await openZip(app, CLUSTER);
    await app.shows(app.page.getByTitle("shop/HelmRelease/cache"), /lacks a source/);
    await app.shows(app.problems, /charts\.example\.com\S* is not among the files/);
    assert.doesNotMatch(await app.problems.innerText(), /hook|--[a-z]/);
    await app.page.getByLabel("Filter resources").fill("lacks");
    assert.equal((await rows(app)).at(-1), "shop/HelmRelease/cache");
    await app.page.getByLabel("Filter resources").clear();
    await app.press("Add its files", app.problems);
    await app.dialog.evaluate(dropFile, ["cache-1.0.0.tgz", [...readFileSync(packed(CHART))]]);
    await app.shows(app.output, /size: "128"/);
    assert.match(fileIn(await app.shared(), "overseal.yaml"), /^version: 1\nsources:\n {2}".*": "sources\/.*"\n$/);
  },
  { tools: ["tar"] },
);

scenario("a chart that an overlay lacks can be given as a folder", async (app) => {
  await app.open({
    "app/kustomization.yaml": "helmCharts:\n- {name: cache, repo: 'https://charts.example.com', version: 1.0.0}\n",
  });
  await app.press("Add the chart", app.problems);
  await give(app, "Choose a folder", tree({ "README.md": "" }));
  await app.shows(app.dialog, /no Chart\.yaml/);
  await give(app, "Choose a folder", tree(CHART));
  await app.shows(app.output, /size: "64"/);
});

scenario("the examples of a chart, a Flux cluster and an ApplicationSet render whole", async (app) => {
  await app.visit();
  for (const [title, listed] of [
    ["A chart with", /Secret/],
    ["A Flux cluster", /HelmRelease/],
    ["An ApplicationSet", /ApplicationSet/],
  ]) {
    await app.choose("Examples", title);
    await eventually(async () => assert.match((await rows(app)).join(), listed));
    await app.status.locator(".glyph-ok").waitFor();
  }
});
