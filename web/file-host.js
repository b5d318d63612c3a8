// Files in and out. The blob store holds each file under a key, so that only the worker ever reads one.
(() => {
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  /** @type {string[]} */
  const events = [];
  let fileCount = 0;

  /** @param {object | string} event */
  function announce(event) {
    events.push(JSON.stringify(event));
    window.backstepHost.repaint();
  }

  /** @type {Window["backstepFiles"]["add"]} */
  function add(name, blob) {
    fileCount += 1;
    const key = `file-${fileCount}`;
    blobs.set(key, blob);
    return { name, size: blob.size, contents: { Stored: key } };
  }

  /**
   * Adds a file, or every file under a folder.
   * @param {FileSystemEntry} entry
   * @returns {Promise<object[]>}
   */
  async function addEntry(entry) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
      return [add(entry.fullPath.slice(1), file)];
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    /** @type {object[][][]} */
    const found = [];
    // A reader gives a folder's entries a batch at a time, and then an empty batch.
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (batch.length === 0) return found.flat(2);
      found.push(await Promise.all(batch.map(addEntry)));
    }
  }

  /** @param {DataTransferItem} item */
  function addDropped(item) {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return addEntry(entry);
    const file = item.getAsFile();
    return file ? [add(file.name, file)] : [];
  }

  // These come before eframe's own listeners, which would read every file on this thread.
  for (const type of /** @type {const} */ (["dragover", "drop"])) {
    const listener = (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      event.stopPropagation();
      if (type !== "drop" || !event.dataTransfer?.files.length) return;
      Promise.all(Array.from(event.dataTransfer.items, addDropped)).then(
        (inputs) => announce({ files: inputs.flat() }),
        (error) => announce({ notice: `what was dropped could not be read (${error.message})` }),
      );
    };
    addEventListener(type, listener, true);
  }

  /** The fragment holds what these do, and they would win over it. */
  const REPLACED_PARAMETERS = ["data", "pretrained", "hub", "seed", "t", "view", "page", "lesson", "slip", "flows", "homework", "beta", "alpha-bar", "noising", "target", "weight", "update"];
  /** Browsers limit how often the address may change: older Safari to 100 times in 30 s. */
  const ADDRESS_INTERVAL_MS = 400;
  /** The fragment that the address has yet to show. @type {string | undefined} */
  let nextFragment;
  let addressIsResting = false;
  addEventListener("hashchange", () => (nextFragment = undefined));

  function updateAddress() {
    addressIsResting = nextFragment !== undefined;
    if (!addressIsResting) return;
    setTimeout(updateAddress, ADDRESS_INTERVAL_MS);
    const address = new URL(location.href);
    REPLACED_PARAMETERS.forEach((name) => address.searchParams.delete(name));
    address.hash = `s=${nextFragment}`;
    try {
      // This raises no `hashchange`.
      history.replaceState(null, "", address);
      nextFragment = undefined;
    } catch {
      // Safari throws when it is past its limit, so the next turn tries again.
    }
  }

  // eframe takes these from the whole document, and would cancel the user's own copying.
  document.getElementById("uncopied")?.addEventListener("copy", (event) => event.stopPropagation());

  window.backstepFiles = {
    blobs,
    add,
    announce,
    nextEvent: () => events.shift(),
    forget: (key) => blobs.delete(key),
    address: () => location.origin + location.pathname,
    follow(fragment) {
      nextFragment = fragment;
      if (!addressIsResting) updateAddress();
    },
    async copy(text) {
      try {
        await navigator.clipboard.writeText(text);
        announce("copied");
      } catch {
        // Plain HTTP has no clipboard, and a frame of another origin needs leave. The user can still copy what is selected.
        const field = /** @type {HTMLTextAreaElement} */ (document.getElementById("uncopied"));
        field.value = text;
        field.closest("dialog")?.showModal();
        field.select();
      }
    },
    choose(folder) {
      const input = /** @type {HTMLInputElement} */ (document.getElementById("chooser"));
      input.webkitdirectory = folder;
      input.onchange = () => {
        announce({ files: Array.from(input.files ?? [], (file) => add(file.webkitRelativePath || file.name, file)) });
        input.value = "";
      };
      input.click();
    },
    download(name, contents) {
      const href = URL.createObjectURL(new Blob([typeof contents === "string" ? (blobs.get(contents) ?? "") : contents]));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
  };
})();
