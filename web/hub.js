// Models from the Hugging Face Hub, kept in Cache Storage. `src/ui/files/hub_protocol.rs` has the requests and the answers.
(() => {
  const HUB = /** @type {HTMLMetaElement} */ (document.querySelector('meta[name="backstep-hub"]')).content;
  const HOST = new URL(HUB).host;
  const CACHE = "backstep-hub";
  const PROGRESS_INTERVAL_MS = 200;
  const files = window.backstepFiles;

  /** @typedef {{name: string, revision: string | null}} Name */
  /** @typedef {{path: string, size: number}} HubFile */
  /** @typedef {{commit: string, licence: string | null, files: HubFile[]}} Listing */
  /** @typedef {{signal: AbortSignal, answer: (event: object | string) => void}} Job */

  let running = new AbortController();

  /** A page that is not served over HTTPS has none, nor have some private windows. */
  const openCache = async () => window.caches?.open(CACHE).catch(() => undefined);

  /** @param {Name} name */
  const listingUrl = ({ name: repository, revision }) => `${HUB}/api/models/${repository}/revision/${encodeURIComponent(revision ?? "main")}?blobs=true`;

  /** @param {string} repository */
  const gated = (repository) =>
    Error(`${repository} is gated: its owner asks people to sign in, which this page cannot do. Download its folder from ${HOST}, and drop that here`);

  /** @param {number} bytes */
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

  /**
   * @param {string} url
   * @param {Name} name
   * @param {AbortSignal} signal
   */
  async function get(url, { name: repository, revision }, signal) {
    // The browser's own cache would hold a second copy.
    const response = await fetch(url, { signal, cache: "no-store", credentials: "omit", referrerPolicy: "no-referrer" }).catch(() => {
      throw Error(`${HOST} cannot be reached. Check that you are online, and that your network and this site allow it`);
    });
    if (response.ok) return response;
    const code = response.headers.get("X-Error-Code");
    if (code === "GatedRepo") throw gated(repository);
    if (code === "RevisionNotFound") throw Error(`${repository} has no revision ${revision}`);
    // To someone who is not signed in, the Hub answers 401 for a name that does not exist.
    if (code !== "EntryNotFound" && [401, 404].includes(response.status)) throw Error(`${HOST} has no public model named ${repository}`);
    throw Error(`${HOST} answered ${response.status}. Try again in a few minutes`);
  }

  /**
   * @param {Name} name
   * @param {Job} job
   */
  async function list(name, { signal, answer }) {
    const response = await get(listingUrl(name), name, signal);
    const model = await response.json().catch(() => undefined);
    if (typeof model?.sha !== "string" || !Array.isArray(model.siblings)) {
      throw Error(`something else came in place of ${HOST}'s answer. Sign in to the network, and try again`);
    }
    if (model.gated) throw gated(name.name);
    const licence = model.cardData?.license;
    const listed = model.siblings.map((/** @type {{rfilename: string, size?: number}} */ file) => ({ path: file.rfilename, size: file.size }));
    if (!listed.every((/** @type {HubFile} */ file) => Number.isSafeInteger(file.size))) throw Error(`${HOST} does not say how large ${name.name} is`);
    answer({ listed: { commit: model.sha, licence: licence ? String(licence) : null, files: listed } });
  }

  /**
   * @param {Name} name
   * @param {Job} job
   */
  async function findKept(name, { answer }) {
    const listing = await (await (await openCache())?.match(listingUrl(name)))?.json();
    const found = await Promise.all(listing?.files.map(async (/** @type {HubFile} */ file) => (await openCache())?.match(fileUrl(name, listing, file))) ?? []);
    answer({ kept: listing && found.every(Boolean) ? listing : null });
  }

  /**
   * @param {Name} name
   * @param {Listing} listing
   * @param {HubFile} file
   */
  const fileUrl = ({ name: repository }, { commit }, { path }) => `${HUB}/${repository}/resolve/${commit}/${path}`;

  /**
   * @param {Response} response
   * @param {HubFile} file
   * @param {(bytes: number) => void} onBytes
   */
  async function receive(response, { path, size }, onBytes) {
    let received = 0;
    const counter = new TransformStream({
      transform(chunk, controller) {
        received += chunk.length;
        if (received > size) return controller.error();
        onBytes(chunk.length);
        controller.enqueue(chunk);
      },
    });
    const blob = await new Response(response.body?.pipeThrough(counter)).blob().catch(() => undefined);
    if (received > size) throw Error(`something else came in place of ${path}. Sign in to the network, and try again`);
    if (received < size) throw Error(`the download of ${path} was cut off at ${megabytes(received)} of ${megabytes(size)} MB. Try again`);
    if (!blob) throw Error(`this browser has no room for ${megabytes(size)} MB. Free some disk space, and try again`);
    return blob;
  }

  /**
   * @param {{name: Name, listing: Listing, whole: boolean}} request `whole` if these are all the files that the model needs.
   * @param {Job} job
   */
  async function fetchFiles({ name, listing, whole }, { signal, answer }) {
    const cache = await openCache();
    let isKept = cache !== undefined;
    let received = 0;
    let reported = 0;
    /** @param {number} bytes */
    const onBytes = (bytes) => {
      received += bytes;
      if (performance.now() - reported < PROGRESS_INTERVAL_MS) return;
      reported = performance.now();
      answer({ progress: received });
    };
    /** @type {[string, Blob][]} */
    const fetched = [];
    for (const file of listing.files) {
      const url = fileUrl(name, listing, file);
      const kept = async () => (await cache?.match(url))?.blob();
      let blob = await kept();
      if (!blob) {
        blob = await receive(await get(url, name, signal), file, onBytes);
        await cache?.put(url, new Response(blob)).catch(() => (isKept = false));
        // The cache's copy is on the disk, so it takes no memory.
        blob = (await kept()) ?? blob;
      }
      fetched.push([file.path, blob]);
    }
    if (whole && isKept) {
      const names = [name, { ...name, revision: listing.commit }];
      await Promise.all(names.map((known) => cache?.put(listingUrl(known), Response.json(listing)))).catch(() => (isKept = false));
    }
    /** @param {[string, Blob]} file The screen reads the small ones itself. */
    const input = async ([path, blob]) =>
      path.endsWith(".json") ? { name: path, size: blob.size, contents: { Inline: [...new Uint8Array(await blob.arrayBuffer())] } } : files.add(path, blob);
    signal.throwIfAborted();
    answer({ fetched: await Promise.all(fetched.map(input)) });
    if (whole && !isKept) files.announce({ notice: `this browser could not keep ${name.name}, so it will be downloaded again next time` });
  }

  /**
   * @param {any} request
   * @param {Job} job
   */
  async function carryOut(request, job) {
    if (request["find-kept"]) await findKept(request["find-kept"], job);
    else if (request.list) await list(request.list, job);
    else if (request.fetch) await fetchFiles(request.fetch, job);
    else if (request === "remove-kept") await window.caches?.delete(CACHE);
  }

  window.backstepHub = {
    host: () => HOST,
    ask(id, request) {
      running.abort();
      running = new AbortController();
      const { signal } = running;
      const answer = (/** @type {object | string} */ event) => files.announce({ hub: [id, event] });
      carryOut(JSON.parse(request), { signal, answer }).catch((error) => signal.aborted || answer({ failed: error.message }));
    },
  };
})();
