// A stand-in for the Hugging Face Hub, on an origin of its own, and the site with that as its Hub.
import { createReadStream, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { DIST, listen, serveSite } from "./harness.mjs";

export const COMMIT = "0123456789abcdef0123456789abcdef01234567";

/** @param {string} folder */
function siblings(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const entries = names.map((name) => ({ rfilename: name.replaceAll(path.sep, "/"), stats: statSync(path.join(folder, name)) }));
  return entries.filter(({ stats }) => stats.isFile()).map(({ rfilename, stats }) => ({ rfilename, size: stats.size }));
}

/**
 * @param {Record<string, string>} folders Each model's folder, by its name. One whose name ends in "gated" is.
 * @param {string} commit The revision of them all.
 */
export async function serveWithHub(folders, commit = COMMIT) {
  const hub = {
    /** The paths that it has been asked for. @type {string[]} */
    requests: [],
    /** Whether a download of weights is cut off half-way. @type {"whole" | "cut"} */
    weights: "whole",
    isReachable: true,
    /** The page's Content-Security-Policy, if it has one. */
    policy: "",
  };
  const server = await listen((request, response) => {
    if (!hub.isReachable) return request.socket.destroy();
    const { pathname, searchParams } = new URL(request.url ?? "", "http://hub");
    hub.requests.push(pathname);
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader("Access-Control-Expose-Headers", "X-Error-Code");
    const [, service, name, revision, file] = /^\/(?:(api\/models|store)\/)?([^/]+\/[^/]+)\/\w+\/([^/]+)\/?(.*)/.exec(pathname) ?? [];
    if (!folders[name]) return response.writeHead(401).end();
    if (!["main", commit].includes(revision)) return response.writeHead(404, { "X-Error-Code": "RevisionNotFound" }).end();
    if (service === "api/models") {
      const listed = siblings(folders[name]).map((entry) => (searchParams.has("blobs") ? entry : { rfilename: entry.rfilename }));
      const gated = name.endsWith("gated") && "manual";
      return response.end(JSON.stringify({ sha: commit, gated, cardData: { license: "apache-2.0" }, siblings: listed }));
    }
    const location = path.join(folders[name], file);
    if (file.endsWith(".json")) return response.end(readFileSync(location));
    // The Hub sends a client elsewhere for a large file.
    if (!service) return response.writeHead(302, { Location: `/store${pathname}` }).end();
    const { size } = statSync(location);
    response.writeHead(200, { "Content-Length": size });
    if (hub.weights === "whole") return createReadStream(location).pipe(response);
    response.write(readFileSync(location).subarray(0, size / 2), () => request.socket.end());
  });
  const site = await serveSite((url, response) => {
    if (url.split("?")[0] !== "/") return;
    const page = readFileSync(path.join(DIST, "index.html"), "utf8");
    const own = page.replace(/(name="backstep-hub" content=")[^"]+/, `$1${server.url.slice(0, -1)}`);
    if (own === page) throw Error("the page names no Hub, so the stand-in cannot take its place");
    if (hub.policy) response.setHeader("Content-Security-Policy", hub.policy.replace("https://huggingface.co", server.url));
    response.writeHead(200, { "Content-Type": "text/html" }).end(own);
  });
  return { hub, url: site.url, close: () => [server, site].forEach(({ close }) => close()) };
}
