// The site on real hosts and networks, among other people's scripts, and in very wide windows.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { DIST, listen, ROOT, serveSite, Tab } from "./harness.mjs";
import { ON_LINUX, startNginx } from "./programs.mjs";
import { checkTraining, inBrowser, SITE_URL, smallModel, TINY, trainFor } from "./setup.mjs";

const pageTest = inBrowser("none");
const coverIsUp = (tab) => tab.page.locator("#cover").isVisible();

async function serveDuring(context, intercept) {
  const site = await serveSite(intercept);
  context.after(site.close);
  return site;
}

pageTest("it starts on nginx with the default types", null, async (tab, context) => {
  await tab.page.goto(`${await startNginx(context)}?embed=none${smallModel("moons")}`);
  await trainFor(tab, 1);
  await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
}, { ...TINY, skip: ON_LINUX.skip, serviceWorkers: "allow" });

pageTest("other scripts' errors, broken images and a module of the wrong type do not stop it", null, async (tab, context) => {
  const added = `<img src="missing.png"><script src="missing.js"></script><script>Promise.reject(Error("theirs")); throw Error("theirs")</script>`;
  const site = await serveDuring(context, (path, response) => {
    if (path.startsWith("/?")) response.writeHead(200, { "content-type": "text/html" }).end(readFileSync(`${DIST}/index.html`) + added);
    if (path.endsWith(".wasm")) response.writeHead(200, { "content-type": "application/octet-stream" }).end(readFileSync(DIST + path));
  });
  await tab.page.goto(`${site.url}?embed=none${smallModel("moons")}`);
  assert.equal((await tab.idle()).error, null);
  assert.equal(tab.errors.length, 4);
  assert.equal(await coverIsUp(tab), false);
}, { ...TINY, expectedErrors: /404|theirs/ });

pageTest("an error of its own while it starts is shown", null, async (tab) => {
  await tab.page.addInitScript(() => {
    window.Worker = function () {
      throw Error("no workers here");
    };
  });
  await tab.page.goto(`${SITE_URL}?embed=none`);
  assert.match((await tab.until((state) => state.error)).error, /no workers here/);
  assert.equal(await coverIsUp(tab), true);
}, { ...TINY, expectedErrors: /no workers here/ });

const isKept = (tab, ending) =>
  tab.page.evaluate(async (ending) => {
    const kept = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
    return navigator.serviceWorker.controller && kept.flat().some(({ url }) => url.endsWith(ending));
  }, ending);

pageTest("a MNIST link works offline after one visit", null, async (tab, context) => {
  // Or the browser's own cache might stand in for the service worker's.
  const site = await serveDuring(context, (_, response) => response.setHeader("cache-control", "no-store"));
  await tab.page.goto(`${site.url}?embed=none${smallModel("mnist")}`);
  await tab.idle();
  for (const file of ["images", "labels"]) await tab.poll(() => isKept(tab, `mnist/${file}.idx.gz.bin`));
  site.close();
  await tab.page.reload();
  assert.equal((await trainFor(tab, 1)).data, "mnist");
}, { ...TINY, serviceWorkers: "allow" });

pageTest("one action keeps every data set and model for offline use", null, async (tab, context) => {
  let isRefusing = true;
  const site = await serveDuring(context, (path, response) => {
    response.setHeader("cache-control", "no-store");
    if (isRefusing && path.endsWith("mnist-reflow.safetensors")) response.writeHead(503).end();
  });
  await tab.page.goto(`${site.url}?embed=tabs${smallModel("moons")}`);
  await tab.idle();
  for (const notice of [/^1 of \d+ files could not be kept/, /now work without a network/]) {
    await tab.click("View");
    await tab.click("Keep everything offline");
    await tab.until((state) => notice.test(state.notices));
    isRefusing = false;
  }
  await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
  site.close();
  const build = readdirSync(DIST).find((name) => name.startsWith("build-"));
  const assets = readdirSync(`${DIST}/${build}/assets`, { recursive: true }).filter((name) => /\.(bin|safetensors)$/.test(name));
  assert.ok(assets.includes("models/mnist-reflow.safetensors"));
  const areServed = (paths) => Promise.all(paths.map(async (path) => (await fetch(path)).ok));
  assert.ok((await tab.page.evaluate(areServed, assets.map((name) => `${build}/assets/${name}`))).every(Boolean));
}, { viewport: { width: 500, height: 400 }, serviceWorkers: "allow" });

pageTest("it runs under the manual's Content-Security-Policy, and names what a stricter one lacks", null, async (tab, context) => {
  const documented = /Content-Security-Policy: (.*)/.exec(readFileSync(`${ROOT}docs/teaching.md`, "utf8"))[1];
  let policy = documented;
  const site = await serveDuring(context, (_, response) => response.setHeader("content-security-policy", policy).setHeader("cache-control", "no-store"));
  await tab.page.goto(`${site.url}?embed=none${smallModel("moons")}`);
  await trainFor(tab, 1);
  assert.deepEqual(tab.errors, []);
  for (const [stricter, message] of [
    [documented.replace("'wasm-unsafe-eval'", ""), /script-src must allow 'wasm-unsafe-eval'/],
    [`worker-src 'none'; ${documented}`, /worker-src must allow 'self'/],
    ["default-src 'self'", /must allow inline scripts/],
  ]) {
    policy = stricter;
    await tab.page.reload();
    await tab.page.locator("#message", { hasText: message }).waitFor();
  }
}, { ...TINY, expectedErrors: /Content Security|WebAssembly/i });

/** As in a frame of another origin, where the browser blocks third parties' storage. */
function refuseStorage() {
  const refusal = () => new DOMException("The user denied permission", "SecurityError");
  IDBFactory.prototype.open = () => {
    throw refusal();
  };
  for (const method of ["request", "query"]) LockManager.prototype[method] = () => Promise.reject(refusal());
}

pageTest("in a frame of another origin it needs no storage, and shows what it may not copy", null, async (tab, context) => {
  const snippet = /<iframe .*<\/iframe>/s.exec(readFileSync(`${ROOT}docs/teaching.md`, "utf8"))[0];
  const framed = snippet.replace(/src=".*?"/, `src="${SITE_URL}?embed=tabs${smallModel("moons")}"`);
  const host = await listen((request, response) => {
    const frame = request.url === "/bare" ? framed.replace(/allow=".*?"/, "") : framed;
    response.writeHead(200, { "content-type": "text/html" }).end(`<link rel="icon" href="data:,"><style>body { margin: 0 } iframe { border: 0 }</style>${frame}`);
  });
  context.after(host.close);
  await tab.page.addInitScript(refuseStorage);
  for (const path of ["bare", "as-documented"]) {
    await tab.page.goto(host.url + path);
    const frame = tab.page.frames()[1];
    const inner = Tab.inFrame(tab.page, frame);
    await trainFor(inner, 1);
    await inner.click("Share");
    await inner.click("Copy link");
    if (path === "bare") {
      const field = frame.getByRole("textbox", { name: /does not let the page copy/ });
      assert.match(await field.evaluate((field) => field.value.slice(field.selectionStart, field.selectionEnd)), /^http.*#s=/);
      assert.equal(await frame.getByText("Copied", { exact: true }).count(), 0);
    } else {
      await frame.getByText("Copied", { exact: true }).first().waitFor({ state: "attached" });
    }
  }
}, { permissions: ["clipboard-read", "clipboard-write"], expectedErrors: /permissions policy/i });

for (const [relaxed, module] of [[true, "backstep-relaxed.wasm"], [false, "backstep.wasm"]]) {
  pageTest(`${module} alone is fetched and kept, and trains offline`, null, async (tab, context) => {
    const fetched = new Set();
    const site = await serveDuring(context, (path, response) => {
      if (/^[^?]*\.wasm$/.test(path)) fetched.add(path.split("/").at(-1));
      response.setHeader("cache-control", "no-store");
    });
    // As in Safari.
    if (!relaxed) await tab.page.addInitScript(() => (WebAssembly.validate = () => false));
    await tab.page.goto(`${site.url}?embed=none${smallModel("labelled-pinwheel")}`);
    await tab.poll(() => isKept(tab, `/${module}`));
    site.close();
    await tab.page.reload();
    await checkTraining(tab, "cpu", 30);
    assert.deepEqual([...fetched], [module]);
  }, { ...TINY, serviceWorkers: "allow" });
}

pageTest("a sign-in page in place of a file is named, and is not kept", null, async (tab, context) => {
  let replaced;
  const site = await serveDuring(context, (path, response) => {
    if (!replaced?.test(path)) return;
    response.writeHead(200, { "content-type": "text/html", "cache-control": "max-age=86400" }).end("<h1>Sign in</h1>");
  });
  for (replaced of [/\.wasm$/, /labels\.idx/]) {
    await tab.page.goto(`${site.url}?embed=none&visit=${replaced.source.length}${smallModel("mnist")}`);
    assert.match((await tab.until((state) => state.error)).error, /sent a web page in its place/);
  }
  // Once a visit has brought the service worker, that sees the page too.
  await tab.page.goto(`${site.url}?embed=none${smallModel("moons")}`);
  await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
  await tab.page.goto(`${site.url}?embed=none&visit=last${smallModel("mnist")}`);
  await tab.until((state) => state.error);
  replaced = undefined;
  await tab.page.reload();
  assert.equal((await tab.idle()).error, null);
}, { ...TINY, serviceWorkers: "allow" });

// lavapipe's textures reach 16,384 pixels, and SwiftShader's 8,192.
for (const [webgpu, drawer] of [["none", "lavapipe"], ["software", "SwiftShader"]]) {
  inBrowser(webgpu)(`a window over 8,192 device pixels wide is drawn on ${drawer}`, `?embed=none&backend=cpu${smallModel("moons")}`, async (tab) => {
    for (const width of [17_000, 34_000]) {
      await tab.page.setViewportSize({ width, height: 60 });
      await tab.idle();
      await tab.drawn();
      assert.ok((await tab.page.evaluate(() => document.querySelector("canvas").width)) > 8100);
    }
  }, { viewport: { width: 17_000, height: 60 } });
}
