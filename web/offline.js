// The service worker. Every file but the pages has its build's hash in its path, so what is cached is
// never stale, and a page only ever asks for the files of its own build.

/** `scripts/finish_site.py` fills these in. */
const { build, files } = { build: "", files: [""] };

const scope = /** @type {any} */ (self);
const prefix = `backstep ${scope.registration.scope} `;
const cache = () => caches.open(prefix + build);

async function install() {
  const own = await cache();
  const page = await fetch("./", { cache: "no-cache" });
  if (!(await page.clone().text()).includes(build)) throw Error("the site changed during this update");
  await own.addAll(files);
  await own.put("./", page);
}

async function dropOlderBuilds() {
  const names = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== prefix + build);
  await Promise.all([...names.map((name) => caches.delete(name)), scope.clients.claim()]);
}

/** @param {Request} request */
async function answer(request) {
  const own = await cache();
  if (request.mode === "navigate") {
    const page = new URL(request.url).pathname.replace(/index\.html$/, "");
    return fetch(request).catch(async () => (await own.match(page)) ?? Response.error());
  }
  const cached = await own.match(request);
  if (cached) return cached;
  const response = await fetch(request);
  // Data sets are cached once they have been chosen. A full cache only means fetching them again.
  if (response.ok && request.url.includes("/build-")) own.put(request, response.clone()).catch(() => {});
  return response;
}

scope.oninstall = (/** @type {any} */ event) => event.waitUntil(install());
scope.onactivate = (/** @type {any} */ event) => event.waitUntil(dropOlderBuilds());
scope.onfetch = (/** @type {any} */ event) => event.request.method === "GET" && event.respondWith(answer(event.request));
