// The lab's worker. The first message brings the page's own compiled module; the rest are commands.

/** @type {MessageEvent[]} */
const early = [];
/** @type {(() => void)[]} */
const breathing = [];
// A message to oneself yields to the inbox and, unlike a timer, is not throttled in a hidden tab.
const channel = new MessageChannel();
channel.port1.onmessage = () => breathing.shift()?.();

Object.assign(self, {
  backstepWorker: {
    /** @param {(message: MessageEvent) => void} onMessage */
    listen(onMessage) {
      self.onmessage = onMessage;
      early.splice(0).forEach(onMessage);
    },
    /** @param {Uint8Array<ArrayBuffer>} bytes */
    post: (bytes) => self.postMessage(bytes, { transfer: [bytes.buffer] }),
    now: () => performance.now() / 1000,
    breathe: () =>
      new Promise((resume) => {
        breathing.push(() => resume(null));
        channel.port2.postMessage(null);
      }),
    /** @param {string} path */
    async asset(path) {
      const response = await fetch(`assets/${path}`);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      return response.arrayBuffer();
    },
  },
});

self.onmessage = ({ data: { loader, module } }) => {
  self.onmessage = (message) => early.push(message);
  import(loader).then((bindings) => bindings.default({ module_or_path: module })).catch(reportError);
};
