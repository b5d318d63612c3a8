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
  executor?: string;
  notices?: string[];
  bench?: object | null;
}

interface Window {
  backstep: { status(): Status; send(name: string): void };
  /** Private: the module's side of the page. */
  backstepHost: {
    canvas(): HTMLElement;
    fail(cause: string): void;
    progress(current: number, total: number): void;
    started(repaint: () => void): void;
    nextCommand(): string | undefined;
    publish(status: string, diagnostics: string): void;
    diagnostics(): Record<string, any>;
    repaint(): void;
    startWorker(loader: string, module: WebAssembly.Module, onFailure: (cause: string) => void): Worker;
  };
}
