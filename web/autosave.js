// Autosaves in IndexedDB. Each visit writes a slot of its own, so no tab and no link overwrites
// another's work. `docs/formats.md` describes the records.
(() => {
  /** @typedef {{about: object, model?: Blob, dataKey: string, ownData?: Blob, replaced: string[]}} Snapshot */

  const FORMAT = 1;
  const LOCK = "backstep-autosave-";
  const HOMEWORK = "backstep-homework";
  /** A database that neither opens nor fails must not keep the page from starting. */
  const OPEN_TIMEOUT_MS = 3000;

  /** Firefox asks the user whether to keep the storage, and may get no answer. */
  const PERSIST_TIMEOUT_MS = 1000;

  const ownSlot = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const files = window.backstepFiles;
  /** The blob store's key for the data in our slot, "" for none, or undefined if the slot is empty. @type {string | undefined} */
  let storedData;
  let failureReported = false;
  /** @type {Promise<void> | undefined} */
  let persistence;
  /** @type {Promise<unknown>} */
  let lastWrite = Promise.resolve();
  /** The snapshot whose write has not begun. @type {Snapshot | undefined} */
  let waiting;
  navigator.locks?.request(LOCK + ownSlot, () => new Promise(() => {})).catch(() => {});

  /**
   * @template T
   * @param {IDBRequest<T>} request
   * @returns {Promise<T>}
   */
  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const database = (async () => {
    const request = indexedDB.open("backstep", 1);
    request.onupgradeneeded = () => ["runs", "data"].forEach((name) => request.result.createObjectStore(name));
    return result(request);
  })();
  // A frame of another origin may have no storage. That is reported when something is to be stored.
  database.catch(() => {});

  /**
   * All of `work` takes effect, or none of it.
   * @template T
   * @param {IDBTransactionMode} mode
   * @param {(runs: IDBObjectStore, data: IDBObjectStore) => T | Promise<T>} work
   */
  async function transact(mode, work) {
    const transaction = (await database).transaction(["runs", "data"], mode);
    const ended = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [value] = await Promise.all([work(transaction.objectStore("runs"), transaction.objectStore("data")), ended]);
    return value;
  }

  /** @param {Error | null} error */
  function reportFailure(error) {
    const cause = error?.name === "QuotaExceededError" ? "is full" : `is not available (${error?.message})`;
    if (!failureReported) files.announce({ notice: `autosave is off: this browser's storage ${cause}. Use Save to keep your work` });
    failureReported = true;
  }

  /**
   * Writes take effect in the order asked, though each first waits for its bytes.
   * @param {() => Promise<unknown>} write
   */
  function inTurn(write) {
    lastWrite = lastWrite.then(write).catch(reportFailure);
  }

  async function askToPersist() {
    const unanswered = new Promise((resolve) => setTimeout(resolve, PERSIST_TIMEOUT_MS, false));
    if (await Promise.race([navigator.storage?.persist().catch(() => false), unanswered])) return;
    files.announce("not-persistent");
  }

  /** @param {Snapshot} snapshot */
  async function write({ about, model, dataKey, ownData, replaced }) {
    // Bytes, since Safari's private windows cannot store a Blob.
    const [modelBytes, hasData] = await Promise.all([
      model?.arrayBuffer(),
      ownData && dataKey === storedData && transact("readonly", (_, data) => result(data.count(ownSlot))),
    ]);
    const dataBytes = hasData ? undefined : await ownData?.arrayBuffer();
    await transact("readwrite", (runs, data) => {
      if (!hasData) data.delete(ownSlot);
      if (dataBytes) data.put(dataBytes, ownSlot);
      runs.put({ format: FORMAT, slot: ownSlot, time: Date.now(), about, model: modelBytes }, ownSlot);
      replaced.forEach((slot) => [runs, data].forEach((store) => store.delete(slot)));
      // Or it would wait for this busy thread to hear each answer, and a reload would undo it.
      runs.transaction.commit();
    });
    storedData = dataKey;
    persistence ??= askToPersist();
  }

  /** @param {{slot: string, about: object}} record */
  const described = ({ slot, about }) => ({ ...about, slot });

  async function list() {
    const records = await transact("readonly", (runs) => result(runs.getAll()));
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    return records
      .filter(({ format, slot }) => format === FORMAT && !held.some(({ name }) => name === LOCK + slot))
      .sort((a, b) => b.time - a.time)
      .map((record) => JSON.stringify(described(record)));
  }

  /** @param {string} slot */
  async function restore(slot) {
    const [record, data] = await transact("readonly", (...stores) => Promise.all(stores.map((store) => result(store.get(slot)))));
    if (!record) throw Error("another tab has restored or deleted it");
    // The first release stored Blobs, whose bytes go with their record once its run has been saved again. So these are copies.
    const copy = async (/** @type {string} */ name, /** @type {Blob | ArrayBuffer} */ stored) =>
      files.add(name, new Blob([stored instanceof Blob ? await stored.arrayBuffer() : stored]));
    const inputs = [copy("model.safetensors", record.model), ...(data ? [copy("data.safetensors", data)] : [])];
    files.announce({ restored: [described(record), await Promise.all(inputs)] });
  }

  addEventListener("storage", ({ key }) => key === HOMEWORK && files.announce("homework-kept"));

  window.backstepAutosave = {
    // In local storage, whose writes are done before the page can be left.
    keptHomework() {
      try {
        return localStorage.getItem(HOMEWORK) ?? undefined;
      } catch {
        return undefined;
      }
    },

    // WebKit clears a site's storage after seven days without a visit, and a frame's may last only for the session.
    mayDropHomework: () => window.top !== window || navigator.vendor.startsWith("Apple"),

    keepHomework(text) {
      try {
        localStorage.setItem(HOMEWORK, text);
        return true;
      } catch {
        return false;
      }
    },

    list: () => Promise.race([list().catch(() => []), new Promise((resolve) => setTimeout(resolve, OPEN_TIMEOUT_MS, []))]),
    store(run, modelKey, dataKey = "") {
      const { slot, ...about } = JSON.parse(run);
      const replaced = [...(waiting?.replaced ?? []), slot];
      const snapshot = { about, model: files.blobs.get(modelKey), dataKey, ownData: files.blobs.get(dataKey), replaced };
      // On a busy machine snapshots come faster than they can be written, and only the newest matters.
      if (waiting) return void Object.assign(waiting, snapshot);
      waiting = snapshot;
      inTurn(() => {
        if (waiting === snapshot) waiting = undefined;
        return write(snapshot);
      });
    },
    restore: (slot) => restore(slot).catch((error) => files.announce({ notice: `that run could not be restored: ${error.message}` })),
    discard(slot) {
      // A later snapshot must be written after this.
      waiting = undefined;
      inTurn(async () => {
        if (!slot && storedData === undefined) return;
        if (!slot) storedData = undefined;
        await transact("readwrite", (...stores) => stores.forEach((store) => store.delete(slot ?? ownSlot)));
      });
    },
  };
})();
