// Keeps a copy of the site, so that it works offline after one visit. It never sees a user's files.

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. */
declare const SITE: { version: string; files: string[] };

const PREFIX = `overseal ${self.registration.scope} `;
const CACHE = PREFIX + SITE.version;

/** The module that only some features need. It is larger than all the rest. */
const HEAVY = /overseal-full-.*\.wasm$/;

async function keep(files: string[]): Promise<void> {
  const cache = await caches.open(CACHE);
  const kept = await Promise.all(files.map((file) => cache.match(file, { ignoreVary: true })));
  await cache.addAll(files.filter((_, index) => !kept[index]).map((file) => new Request(file, { cache: "no-cache" })));
}

async function activate(): Promise<void> {
  const outdated = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function respond(request: Request): Promise<Response> {
  const kept = (what: RequestInfo) => caches.match(what, { cacheName: CACHE, ignoreVary: true });
  if (request.mode !== "navigate") return (await kept(request)) ?? fetch(request);
  // The page itself comes from the network where it can, so that a new release shows at once.
  const response = await fetch(request).catch(() => Response.error());
  const hostFailed = response.type === "error" || response.status >= 500;
  return (hostFailed && (await kept("index.html"))) || response;
}

self.addEventListener("install", (event) => event.waitUntil(keep(SITE.files.filter((file) => !HEAVY.test(file)))));
self.addEventListener("message", (event) => event.waitUntil(keep(SITE.files)));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => event.respondWith(respond(event.request)));
