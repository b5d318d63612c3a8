// The service worker. Every file but the pages has its build's hash in its path, so what is cached is
// never stale, and a page only ever asks for the files of its own build.

/**
 * `scripts/build_site.py` fills these in: the files that every visit needs, and each file's hash.
 * @type {{build: string, core: string[], hashes: Record<string, string>}}
 */
const { build, core, hashes } = { build: "", core: [], hashes: {} };

const scope = /** @type {any} */ (self);
/** Of the two modules, only the one that this browser runs is kept. */
const module = new URLSearchParams(location.search).get("module") ?? "";
const isNeeded = (/** @type {string} */ path) => !path.endsWith(".wasm") || path.endsWith(module);
const prefix = `backstep ${scope.registration.scope} `;
const cache = () => caches.open(prefix + build);
const otherCaches = async () => (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== prefix + build);

/**
 * Stores a file only if its hash is right, since a proxy or a sign-in page may answer in its place with status 200.
 * @param {string} path
 */
async function keepFile(path) {
  const own = await cache();
  const integrity = hashes[path];
  if (!integrity || (await own.match(path))) return;
  const response = await fetch(path, { integrity, cache: "force-cache" }).catch(() => fetch(path, { integrity, cache: "reload" }));
  await own.put(path, response);
}

/**
 * Hosts may add to a page, so it is known by a word in it.
 * @param {string} path
 * @param {string} word
 */
async function keepPage(path, word) {
  if (await (await cache()).match(path)) return;
  const page = await fetch(path, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(word)) throw Error(`the server sent something else for ${path}`);
  // A host may redirect to a name without ".html", and a navigation refuses an answer that was redirected.
  await (await cache()).put(path, new Response(page.body, page));
}

/**
 * Image sets and their models are large, so they are kept only once they are chosen. A failure only means fetching them again.
 * @param {string[]} assets Paths within `assets/`.
 */
const keepAssets = (assets) => Promise.allSettled(assets.map((asset) => keepFile(`${build}/assets/${asset}`)));

async function assetsOfOlderBuilds() {
  const requests = await Promise.all((await otherCaches()).map(async (name) => (await caches.open(name)).keys()));
  return requests.flat().flatMap(({ url }) => /\/build-\w+\/assets\/(.*)/.exec(url)?.[1] ?? []);
}

async function install() {
  await keepPage("./", build);
  await Promise.all([keepPage("lessons.html", "Backstep"), ...core.filter(isNeeded).map(keepFile)]);
  await keepAssets(await assetsOfOlderBuilds());
}

/**
 * Keeps every file, and tells the page as each is done.
 * @param {MessagePort} port
 */
async function keepAll(port) {
  const keeping = [keepPage("./", build), keepPage("lessons.html", "Backstep"), ...Object.keys(hashes).filter(isNeeded).map(keepFile)];
  const progress = { done: 0, failed: 0, total: keeping.length };
  const report = (/** @type {"done" | "failed"} */ outcome) => () => {
    progress[outcome] += 1;
    port.postMessage(progress);
  };
  await Promise.all(keeping.map((file) => file.then(report("done"), report("failed"))));
}

async function dropOlderBuilds() {
  await Promise.all([...(await otherCaches()).map((name) => caches.delete(name)), scope.clients.claim()]);
}

/** @param {Request} request */
async function answer(request) {
  const cached = (/** @type {RequestInfo} */ key) => caches.match(key, { cacheName: prefix + build, ignoreVary: true });
  if (request.mode !== "navigate") return (await cached(request)) ?? fetch(request);
  const page = new URL(request.url).pathname.replace(/index\.html$/, "");
  return fetch(request).catch(async () => (await cached(page)) ?? Response.error());
}

scope.oninstall = (/** @type {any} */ event) => event.waitUntil(install());
scope.onactivate = (/** @type {any} */ event) => event.waitUntil(dropOlderBuilds());
scope.onmessage = (/** @type {any} */ event) => event.waitUntil(event.data ? keepAssets(event.data) : keepAll(event.ports[0]));
scope.onfetch = (/** @type {any} */ event) => {
  // A download from the Hub would outlast its Cancel if it came through here.
  if (event.request.method === "GET" && new URL(event.request.url).origin === location.origin) event.respondWith(answer(event.request));
};
