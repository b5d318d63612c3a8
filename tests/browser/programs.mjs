// Programs that a test starts beside the browser. Each stops when that test ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DIST, findProgram, listen, TEST_TIMEOUT_MS } from "./harness.mjs";

/** Options for a test of Debian's packages. */
export const ON_LINUX = { skip: process.platform !== "linux" && "it needs Linux", timeout: TEST_TIMEOUT_MS };

function start(context, name, args, options) {
  const child = spawn(findProgram(name), args, options);
  const ended = once(child, "exit");
  context.after(() => child.kill() && ended);
  return child;
}

/** Starts a server with the arguments that `argumentsFor` gives for a free port, and returns its address once it answers. */
export async function startServer(context, name, argumentsFor, env = process.env) {
  const { url, close } = await listen(() => {});
  close();
  const server = start(context, name, argumentsFor(new URL(url).port), { env, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  while (!(await fetch(url).catch(() => false))) {
    if (server.exitCode !== null || server.signalCode) throw Error(`${name} has ended: ${log}`);
    await sleep(50);
  }
  return url;
}

/** Serves the site with the types that nginx's own package gives. */
export function startNginx(context) {
  const folder = mkdtempSync(path.join(tmpdir(), "backstep-nginx-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const types = path.join(findProgram("nginx"), "../../../etc/nginx/mime.types");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  return startServer(context, "nginx", (port) => {
    const settings = `
      daemon off; master_process off; pid nginx.pid; events {}
      http {
        include "${types}"; default_type application/octet-stream; gzip on; access_log off; ${temporary.join(" ")}
        server { listen 127.0.0.1:${port}; root "${DIST}"; }
      }`;
    writeFileSync(path.join(folder, "nginx.conf"), settings);
    return ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  });
}

/** The environment for a program that needs a screen. */
export async function startScreen(context) {
  const screen = start(context, "Xvfb", ["-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"], { stdio: ["ignore", "pipe", "ignore"] });
  const number = (await screen.stdout[Symbol.asyncIterator]().next()).value;
  if (!number) throw Error("Xvfb has ended");
  return { ...process.env, DISPLAY: `:${String(number).trim()}`, GDK_BACKEND: "x11", MOZ_ENABLE_WAYLAND: "0" };
}
