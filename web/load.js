// Downloads and starts the WebAssembly module. Only its own failures stop the page: browsers, extensions
// and hosts add scripts and pictures of theirs, which may fail without harm.
(() => {
  /** `scripts/build_site.py` fills this in. */
  const MODULE_BYTES = 0;
  const host = window.backstepHost;
  // Safari refuses a module that holds any relaxed SIMD.
  host.module = hasRelaxedSimd() ? "backstep-relaxed.wasm" : "backstep.wasm";
  const module = `BUILD/${host.module}`;
  const script = "BUILD/backstep.js";

  /** @param {unknown} error */
  function failIfOurs(error) {
    const isOurs = error instanceof Error && [script, module].some((name) => error.stack?.includes(name));
    if (isOurs && !document.getElementById("cover")?.hidden) host.fail(String(error));
  }
  addEventListener("error", (event) => failIfOurs(event.error));
  addEventListener("unhandledrejection", (event) => failIfOurs(event.reason));

  /** @param {Response} response */
  const isPage = (response) => response.headers.get("content-type")?.startsWith("text/html");

  async function downloadModule() {
    let response = await fetch(module);
    // The browser may have kept a sign-in page that once came in the file's place.
    if (response.ok && isPage(response)) response = await fetch(module, { cache: "reload" });
    if (!response.ok || !response.body) throw Error(`the server answered ${response.status}`);
    if (isPage(response)) throw Error("the server sent a web page in its place");
    let received = 0;
    const counter = new TransformStream({
      transform(chunk, output) {
        received += chunk.length;
        host.progress(received, MODULE_BYTES);
        output.enqueue(chunk);
      },
    });
    // Compiling while it downloads needs this type, which older servers do not know.
    return new Response(response.body.pipeThrough(counter), { headers: { "content-type": "application/wasm" } });
  }

  /** Whether a module is valid whose one function is `unreachable; f32x4.relaxed_madd; drop`. */
  function hasRelaxedSimd() {
    const declarations = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0];
    return WebAssembly.validate(Uint8Array.of(...declarations, 10, 9, 1, 7, 0, 0, 253, 133, 2, 26, 11));
  }

  /** @param {Error} error */
  function scriptFailed(error) {
    // A failed import cannot be tried again, but the next visit need not meet the same answer in the cache.
    fetch(script, { cache: "reload" }).catch(() => {});
    throw error;
  }

  Promise.all([import(`./${script}`).catch(scriptFailed), downloadModule()])
    .then(([bindings, response]) => bindings.default({ module_or_path: response }))
    .catch((error) => {
      const advice = error instanceof WebAssembly.CompileError ? "It needs a browser with WebAssembly SIMD" : "Reload to try again";
      host.fail(`Its WebAssembly module did not load (${error.message}). ${advice}.`);
    });
})();
