// Serves a folder on the loopback address and drives Backstep's page in Chromium.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = path.resolve(process.env.BACKSTEP_DIST ?? path.join(ROOT, "dist"));
// The headless shell has no window to draw around each tab, so it is the quickest.
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const MAC_BROWSERS = ["Google Chrome", "Chromium"].flatMap((name) =>
  ["/", homedir()].map((root) => path.join(root, `Applications/${name}.app/Contents/MacOS/${name}`)),
);
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
];
// Where the set-up has installed lavapipe, it draws WebGL several times faster than SwiftShader.
const LAVAPIPE_WEBGL = ["--use-angle=vulkan", "--ignore-gpu-blocklist", "--disable-vulkan-surface"];
// The benchmarks wait while SwiftShader compiles the U-Net, which can take a minute.
const TIMEOUT_MS = Number(process.env.BACKSTEP_PATIENCE ?? 240) * 1000;
/** For a whole test, since a call into a page that has hung never returns. */
export const TEST_TIMEOUT_MS = 2 * TIMEOUT_MS;
const POLL_MS = 100;
/** The WebGPU that tests and benchmarks run on. */
export const ADAPTER = process.env.BACKSTEP_ADAPTER === "system" ? "hardware" : "software";

/**
 * @param {import("node:http").RequestListener} listener
 * @returns {Promise<{url: string, close: () => void}>}
 */
export async function listen(listener) {
  const server = createServer(listener);
  await new Promise((ready) => server.listen(0, "127.0.0.1", () => ready(null)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, close: () => server.close().closeAllConnections() };
}

/**
 * From a sub-path, and with no special headers, as a plain static host would.
 * @param {(path: string, response: import("node:http").ServerResponse) => unknown} intercept May answer in the site's place.
 */
export async function serveSite(intercept = () => {}) {
  if (!existsSync(path.join(DIST, "index.html"))) throw Error("no site to test: run scripts/serve --build-only");
  const files = sirv(DIST);
  const base = "course/week-3/";
  const { url, close } = await listen((request, response) => {
    request.url = request.url?.startsWith(`/${base}`) ? request.url.slice(base.length) : "/outside";
    intercept(request.url, response);
    if (!response.headersSent) files(request, response);
  });
  return { url: url + base, close };
}

/** @param {string[]} names The first of these that is on `PATH` is taken. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!found) throw Error(`no ${names.join(" or ")} on PATH: run this through scripts/test, which installs it`);
  return found;
}

export const findChromium = () => process.env.CHROMIUM ?? MAC_BROWSERS.find(existsSync) ?? findProgram(...BROWSERS);

/**
 * @param {"software" | "hardware" | "none"} webgpu
 * @param {number} scale Device pixels for each of the page's. A tab must be opened with the same.
 */
export function launch(webgpu, scale = 1) {
  const none = process.env.VK_ICD_FILENAMES?.includes("lvp_icd") ? LAVAPIPE_WEBGL : [];
  const flags = { software: SOFTWARE_WEBGPU, hardware: SOFTWARE_WEBGPU.slice(0, 2), none }[webgpu];
  return chromium.launch({ executablePath: findChromium(), args: [...QUIET, ...flags, `--force-device-scale-factor=${scale}`] });
}

/**
 * In the page: the box of the element of this name. Of several, one in an open menu or else the last control.
 * @param {string} name
 */
function boxOf(name) {
  const named = Array.from(document.querySelectorAll("#mirror :not([data-menu])")).filter((element) => element.ariaLabel === name);
  const box = (named.findLast((element) => element.closest("[data-menu]")) ?? named.findLast((element) => element.matches("[tabindex]")) ?? named.at(-1))?.getBoundingClientRect();
  return box && [box.left, box.top, box.width, box.height];
}

/** @typedef {Status & Record<string, any>} State */

export class Tab {
  /** @type {string[]} */
  errors = [];

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
    /** Where Backstep runs. @type {import("playwright-core").Page | import("playwright-core").Frame} */
    this.frame = page;
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("pageerror", (error) => this.errors.push(error.message));
  }

  /**
   * @param {import("playwright-core").Browser} browser
   * @param {string} url
   * @param {import("playwright-core").BrowserContextOptions} options
   */
  static async open(browser, url, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
    const tab = new Tab(await context.newPage());
    await tab.page.goto(url);
    return tab;
  }

  /**
   * Backstep within another page. To be clicked, the frame must lie in that page's top left corner.
   * @param {import("playwright-core").Page} page
   * @param {import("playwright-core").Frame} frame
   */
  static inFrame(page, frame) {
    return Object.assign(new Tab(page), { frame });
  }

  /** @returns {Promise<State>} The public status, with the private diagnostics. */
  async state() {
    // As text, since Playwright is slow to pass a large object.
    return JSON.parse(await this.frame.evaluate(() => JSON.stringify({ ...window.backstepHost.diagnostics(), ...window.backstep.status() })));
  }

  /**
   * Calls `find` until it returns something, and fails if that takes too long.
   * @template T
   * @param {() => Promise<T | undefined | false>} find
   */
  async poll(find) {
    for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const found = await find();
      if (found) return found;
    }
    throw Error(`never found ${find} ${this.errors}`);
  }

  /**
   * Waits for a state. An error on the page fails the wait, unless it is what was awaited.
   * @param {(state: State) => unknown} reached
   */
  async until(reached) {
    for (const deadline = Date.now() + TIMEOUT_MS; ; await sleep(POLL_MS)) {
      const state = await this.state();
      if (reached(state)) return state;
      if (state.error || Date.now() > deadline) {
        throw Error(`never reached ${reached}: ${JSON.stringify(state)} ${this.errors}`);
      }
    }
  }

  idle() {
    return this.until((state) => state.ready && !state.busy);
  }

  /**
   * When the page first reports this training step or a later one.
   * @param {number} goal
   */
  async reached(goal) {
    const report = (/** @type {number} */ goal) => {
      const { step, samples_seen: samples } = window.backstep.status();
      return step >= goal && { samples, at: performance.now() };
    };
    const found = await this.frame.waitForFunction(report, goal, { polling: 20 });
    return /** @type {{samples: number, at: number}} */ (await found.jsonValue());
  }

  /**
   * Samples a second, from one report to another, since the page reports in bursts.
   * The window ends early if the run pauses itself, as it soon does on a fast machine.
   * @param {number} from The step at which to start.
   * @param {number} milliseconds
   */
  async rate(from, milliseconds) {
    const first = await this.reached(from);
    const isOver = (/** @type {number} */ end) => performance.now() > end || !window.backstep.status().training;
    await this.frame.waitForFunction(isOver, first.at + milliseconds, { polling: 20 });
    const { step, training } = await this.frame.evaluate(() => window.backstep.status());
    const last = await this.reached(training ? step + 1 : step);
    return (1000 * (last.samples - first.samples)) / (last.at - first.at);
  }

  /** @param {string[]} names */
  send(...names) {
    return this.frame.evaluate((names) => names.forEach(window.backstep.send), names);
  }

  /** Waits for `count` frames. After two, the screen has acted on any input and reported it. */
  async drawn(count = 2) {
    const { frame = 0 } = await this.state();
    const reached = (/** @type {number} */ goal) => window.backstepHost.diagnostics().frame >= goal || window.backstepHost.repaint();
    await this.frame.waitForFunction(reached, frame + count);
  }

  /** Waits until the screen has taken every key, and the page's elements show what came of it. */
  async mirrored() {
    await this.frame.waitForFunction(() => window.backstepMirror.isSettled());
    await this.frame.evaluate(() => window.backstepMirror.refresh());
    await this.frame.waitForFunction(() => window.backstepMirror.isSettled());
  }

  /**
   * A place within a named control, as shares of its width and height.
   * @param {string} name
   * @returns {Promise<[number, number]>}
   */
  async place(name, across = 0.5, down = 0.5) {
    // Menus and folds move as they open, so the control must hold still first.
    let last = "";
    for (let tries = 0; tries < 30; tries++) {
      await this.mirrored();
      const box = await this.frame.evaluate(boxOf, name);
      if (box && String(box) === last) {
        const x = box[0] + across * box[2];
        const y = box[1] + down * box[3];
        const height = this.page.viewportSize()?.height ?? 0;
        // The status bar covers the last of a panel that scrolls.
        if (y > 0 && (y < height - 30 || (y < height && tries > 5))) return [x, y];
        await this.page.mouse.move(Math.max(8, box[0] - 4), height / 2);
        await this.page.mouse.wheel(0, y - height / 2);
      }
      last = String(box);
    }
    throw Error(`no control named ${name} on screen`);
  }

  /** @param {string} name */
  async click(name, across = 0.5, down = 0.5) {
    await this.page.mouse.click(...(await this.place(name, across, down)));
    await this.drawn();
  }

  /**
   * The pixels of a named control, with the pointer out of the way.
   * @param {string} name
   */
  async pixels(name) {
    await this.page.mouse.move(600, 10);
    const [x, y] = await this.place(name, 0, 0);
    const [right, bottom] = await this.place(name, 1, 1);
    return this.page.screenshot({ clip: { x, y, width: right - x, height: bottom - y } });
  }
}
