/** What `window.backstep.status()` returns. `docs/interfaces.md` describes each field. */
interface Status {
  ready: boolean;
  busy: boolean;
  error: string | null;
  backend: "gpu" | "cpu" | null;
  data: string;
  step: number;
  samples_seen: number;
  loss: number | null;
  t: number;
  training?: boolean;
  unsaved?: boolean;
  view?: string;
  executor?: string;
  notices?: string[];
  bench?: object | null;
}

/** Whether the worker is waiting for the GPU, and how many answers it has had. */
interface GpuWaits {
  waiting: boolean;
  answers: number;
}

/** `Element` in `src/ui/shell/outline.rs`. */
interface Outlined {
  key: string;
  tag: string;
  attributes: Record<string, string>;
  place: number[];
  text: string;
  table: string[][];
  children: Outlined[];
}

interface Window {
  backstep: { status(): Status; send(name: string): void };
  /** Private: the module's side of the page. */
  backstepHost: {
    /** The file name of the module that suits this browser. */
    module: string;
    parameter(name: string): string | undefined;
    prefersReducedMotion(): boolean;
    newCanvas(): HTMLElement;
    fitCanvas(): boolean;
    canvasLost(): Promise<null>;
    fail(cause: string): void;
    progress(current: number, total: number): void;
    /** Shows a line in the page's corner, or hides it if the text is empty. */
    note(id: "compiling", text: string): void;
    /** Has the service worker keep a file of `assets/`. */
    keepOffline(asset: string): void;
    keepAllOffline(): void;
    started(repaint: () => void): void;
    nextCommand(): string | undefined;
    publish(status: string, diagnostics: string): void;
    diagnostics(): Record<string, any>;
    repaint(): void;
  };
  backstepMirror: {
    update(outline: string): void;
    /** Whether keys go to the mirror. */
    hasKeyboard(): boolean;
    nextRequest(): string | undefined;
    /** Has the next frame mirrored, however soon it comes. */
    refresh(): void;
    /** Whether the screen has taken every key and click. */
    isSettled(): boolean;
  };
  backstepLab: {
    start(
      loader: string,
      module: WebAssembly.Module,
      onEvent: (bytes: Uint8Array) => void,
      onLoss: (cause: string) => void,
      onStall: (seconds: number) => void,
    ): void;
    post(bytes: Uint8Array<ArrayBuffer>): void;
  };
  backstepFiles: {
    blobs: Map<string, Blob>;
    /** Puts a file in the blob store, and returns it as the lab's `Input`. */
    add(name: string, blob: Blob): object;
    /** Takes the screen's `FileEvent`. */
    announce(event: object | string): void;
    nextEvent(): string | undefined;
    forget(key: string): void;
    address(): string;
    /** Makes the page's address a link with this fragment, with no new entry in the history. */
    follow(fragment: string): void;
    copy(text: string): void;
    choose(folder: boolean): void;
    download(name: string, contents: string | Uint8Array<ArrayBuffer>): void;
  };
  backstepHub: {
    host(): string;
    /** Takes the screen's `HubRequest` as JSON, and ends the one before it. Its answers carry this number. */
    ask(number: number, request: string): void;
  };
  backstepAutosave: {
    list(): Promise<string[]>;
    store(run: string, modelKey: string, dataKey?: string): void;
    restore(slot: string): void;
    discard(slot?: string): void;
    keptHomework(): string | undefined;
    mayDropHomework(): boolean;
    /** Returns whether the browser took it. */
    keepHomework(text: string): boolean;
  };
}
