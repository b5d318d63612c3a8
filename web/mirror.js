// The screen as real elements, laid unseen over the canvas, for screen readers and the keyboard. They hold the focus and
// take keys and text, which `src/web/mirror.rs` hands to the screen. The pointer passes through them.
(() => {
  const root = /** @type {HTMLElement} */ (document.getElementById("mirror"));
  const FIELD = "input, textarea";
  const STOP = '[tabindex="0"]';
  const KEYS = /^(Arrow\w+|Page\w+|Home|End|Enter|Escape|.)$/;

  /** @typedef {{element: HTMLElement, shown: Partial<Outlined>, own: HTMLElement[]}} Mirrored */
  /** @type {Map<string, Mirrored>} */
  let mirrored = new Map();
  let lastOutline = "";
  /** @type {(string | Record<string, any>)[]} */
  const requests = [];
  /** Whether the screen has yet to hear where the focused field's caret is. */
  let hasCaretMoved = false;
  /** The control that has the screen's focus once every request is met. @type {string | null} */
  let focused = null;
  /** Each open menu and dialog, with what had the focus before it. @type {{popup: HTMLElement, opener: Element | null}[]} */
  let popups = [];
  /** A frame in another page stays silent until it is used. */
  let isHeard = window.top === window;

  /** @param {string | Record<string, any>} request */
  function send(request) {
    const last = requests.at(-1);
    const isSuperseded = typeof last === "object" && typeof request === "object" && (last.focus ? request.focus : last.write && last.write[0] === request.write?.[0]);
    if (isSuperseded) requests.pop();
    requests.push(request);
    window.backstepHost.repaint();
  }

  /** @param {HTMLElement} element */
  function sendFocus(element) {
    const key = element.dataset.key;
    if (!key || key === focused || !element.matches(STOP)) return;
    focused = key;
    send({ focus: key });
  }

  /**
   * @param {string} tag
   * @param {(Node | string)[]} children
   */
  function make(tag, ...children) {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  }

  /**
   * Only the elements and the text of some markup, since a formula can come from a link.
   * @param {Node} node
   * @returns {(Node | string)[]}
   */
  function mathOnly(node) {
    if (node instanceof Text) return [node.data];
    if (!(node instanceof Element) || !node.namespaceURI?.endsWith("MathML")) return [];
    const copy = document.createElementNS(node.namespaceURI, node.localName);
    copy.append(...Array.from(node.childNodes).flatMap(mathOnly));
    return [copy];
  }

  /** @param {string} markup */
  function formula(markup) {
    const parsed = Object.assign(document.createElement("template"), { innerHTML: markup });
    return Array.from(parsed.content.childNodes).flatMap(mathOnly);
  }

  /**
   * A figure's table is built only while it is open.
   * @param {Mirrored} figure
   */
  function fillTable({ own, shown }) {
    const details = /** @type {HTMLDetailsElement} */ (own[1]);
    const name = `Numbers of ${shown.attributes?.["aria-label"]}`;
    details.hidden = !shown.table?.length;
    details.children[0].textContent = name;
    const cell = (/** @type {string} */ text, /** @type {string} */ scope) => Object.assign(make(scope ? "th" : "td", text), scope && { scope });
    const rows = (details.open && shown.table) || [];
    const lines = rows.map((row, down) => make("tr", ...row.map((text, across) => cell(text, down ? (across ? "" : "row") : "col"))));
    details.children[1].replaceChildren(...(lines.length ? [make("table", make("caption", name), make("tbody", ...lines))] : []));
  }

  /** @param {Outlined} outlined */
  function create({ key, tag, attributes }) {
    /** @type {Mirrored} */
    const created = { element: make(tag), shown: {}, own: [] };
    created.element.dataset.key = key;
    if (attributes.role === "figure") {
      // Nobody sees it, so it is no stop for Tab. A screen reader finds it as it reads.
      const details = make("details", Object.assign(make("summary"), { tabIndex: -1 }), make("div"));
      details.addEventListener("toggle", () => fillTable(created));
      created.own = [make("p"), details];
    }
    return created;
  }

  /**
   * Changes only what differs, so that a screen reader keeps its place.
   * @param {Outlined} outlined
   * @param {Map<string, Mirrored>} kept
   * @returns {HTMLElement}
   */
  function patch(outlined, kept) {
    const { key, tag, attributes, place, text, table, children } = outlined;
    const known = mirrored.get(key);
    const entry = known?.shown.tag === tag && known.shown.attributes?.role === attributes.role ? known : create(outlined);
    const { element, shown, own } = entry;
    entry.shown = outlined;
    kept.set(key, entry);
    for (const name in shown.attributes) if (!(name in attributes)) element.removeAttribute(name);
    for (const name in attributes) if (attributes[name] !== shown.attributes?.[name]) element.setAttribute(name, attributes[name]);
    if (String(place) !== String(shown.place)) {
      const [left, top, width, height] = place.map((side) => `${side}px`);
      Object.assign(element.style, { left, top, width, height });
    }
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      // The user may have typed on since.
      if (!requests.length && element.value !== text) element.value = text;
    } else if (text !== (shown.text ?? "")) {
      (own[0] ?? element).replaceChildren(...(tag === "span" ? formula(text) : [text]));
    }
    if (own.length && String(table) !== String(shown.table)) fillTable(entry);
    if (own.length || !text) {
      element.classList.toggle("unseen", !own.length && !children.length);
      arrange(element, [...own, ...children.map((child) => patch(child, kept))]);
    } else {
      element.classList.add("unseen");
    }
    return element;
  }

  /**
   * @param {HTMLElement} parent
   * @param {HTMLElement[]} children
   */
  function arrange(parent, children) {
    const wanted = new Set(/** @type {Element[]} */ (children));
    for (const child of Array.from(parent.children)) if (!wanted.has(child)) child.remove();
    let next = parent.firstElementChild;
    for (const child of children) {
      if (child === next) next = child.nextElementSibling;
      else parent.insertBefore(child, next);
    }
  }

  /** @param {Element} within */
  const stops = (within) => /** @type {HTMLElement[]} */ (Array.from(within.querySelectorAll(STOP))).filter((stop) => !stop.closest("[inert]"));

  /**
   * Where the focus belongs now that menus and dialogs have come and gone, if it must move.
   * @param {Element | null} active
   */
  function followPopups(active) {
    const open = /** @type {HTMLElement[]} */ (Array.from(root.querySelectorAll("[data-menu], [aria-modal]")));
    const closed = popups.find(({ popup }) => !popup.isConnected);
    const opened = open.findLast((element) => !popups.some(({ popup }) => popup === element));
    popups = popups.filter(({ popup }) => popup.isConnected);
    // A dialog that a menu opened goes back to that menu's button.
    const opener = active?.isConnected ? active : (closed?.opener ?? null);
    if (opened) popups.push({ popup: opened, opener: mirrored.get(opened.dataset.menu ?? "")?.element ?? opener });
    const modal = popups.findLast(({ popup }) => popup.ariaModal)?.popup;
    for (const part of /** @type {HTMLElement[]} */ (Array.from(root.children))) {
      part.inert = Boolean(modal) && part !== modal && part.role !== "log";
    }
    if (opened) return opened.ariaModal ? opened : (opened.querySelector('[aria-selected="true"]') ?? stops(opened)[0]);
    return active?.isConnected || !opener?.isConnected ? undefined : opener;
  }

  /** @param {string} json */
  function update(json) {
    if (json === lastOutline) return;
    lastOutline = json;
    /** @type {{elements: Outlined[], focus: string | null, is_dark: boolean}} */
    const { elements, focus, is_dark: isDark } = JSON.parse(json);
    const active = document.activeElement;
    const isOurs = hasKeyboard();
    const wasInside = root.contains(active);
    const turn = wasInside ? stops(root).indexOf(/** @type {HTMLElement} */ (active)) : -1;
    const kept = new Map();
    arrange(root, elements.map((outlined) => patch(outlined, kept)));
    mirrored = kept;
    root.style.colorScheme = isDark ? "dark" : "light";
    root.querySelector('[role="log"]')?.setAttribute("aria-live", isHeard ? "polite" : "off");

    let target = followPopups(active);
    if (!requests.length && focus !== focused) {
      focused = focus;
      if (wasInside) target ??= mirrored.get(focus ?? "")?.element;
    }
    // A control that was moved or remade keeps the focus, and one that has gone leaves it to the next.
    if (wasInside && document.activeElement !== active) {
      const all = stops(root);
      const remade = all.find((stop) => stop.ariaLabel === active?.ariaLabel);
      target ??= active?.isConnected ? active : (remade ?? all[Math.min(turn, all.length - 1)]);
    }
    if (isOurs && target instanceof HTMLElement) target.focus({ preventScroll: true });
    // eframe types into a field of its own, after a click on one of the screen's.
    document.querySelector("#display input")?.setAttribute("aria-label", mirrored.get(focus ?? "")?.element.ariaLabel ?? "Text");
  }

  function noteCaret() {
    hasCaretMoved = true;
    window.backstepHost.repaint();
  }

  /** The selection's two ends, with the caret's last. The screen counts characters, where the page counts UTF-16 units. */
  function caretRequest() {
    const field = /** @type {HTMLInputElement} */ (document.activeElement);
    hasCaretMoved = false;
    if (!root.contains(field) || !field.matches(FIELD)) return undefined;
    const ends = [field.selectionStart, field.selectionEnd].map((end) => Array.from(field.value.slice(0, end ?? 0)).length);
    return { select: field.selectionDirection === "backward" ? ends.reverse() : ends };
  }

  function hasKeyboard() {
    return document.hasFocus() && (document.activeElement === document.body || root.contains(document.activeElement));
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !KEYS.test(key) || target.localName === "summary") return;
    if (target.matches(FIELD)) {
      const isOurs = key === "Escape" || (key === "Enter" && target.matches("input")) || (target.role === "spinbutton" && /Arrow(Up|Down)/.test(key));
      if (!isOurs) return;
    }
    event.preventDefault();
    if (event.repeat && requests.length) return;
    // After Escape the keys are the chain's, and Enter takes them back.
    if (key === "Enter" || (target.matches(FIELD) && key !== "Escape")) sendFocus(target);
    send({ press: [key, event.shiftKey] });
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (target.matches("body, #mirror *")) return press(event);
    if (event.key !== "Tab" || !target.closest("#display")) return;
    // eframe would keep Tab for itself. The browser goes on from the control that was clicked.
    event.stopPropagation();
    mirrored.get(focused ?? "")?.element.focus({ preventScroll: true });
  }

  addEventListener("keydown", onKey, { capture: true });
  addEventListener("focus", () => (isHeard = true), { capture: true });
  root.addEventListener("focusin", ({ target }) => {
    const element = /** @type {HTMLElement} */ (target);
    const menu = popups.at(-1);
    if (menu?.popup.dataset.menu && !menu.popup.contains(element) && element !== menu.opener) send({ press: ["Escape", false] });
    if (element.matches(FIELD) && element.role === "spinbutton") /** @type {HTMLInputElement} */ (element).select();
    sendFocus(element);
    noteCaret();
  });
  document.addEventListener("selectionchange", noteCaret);
  root.addEventListener("focusout", () => window.backstepHost.repaint());
  // A screen reader presses a control with a click that no pointer made.
  root.addEventListener("click", ({ target }) => {
    const element = /** @type {HTMLElement} */ (target);
    isHeard = true;
    if (!element.matches(STOP) || element.matches(FIELD)) return;
    sendFocus(element);
    send({ click: element.dataset.key });
  });
  root.addEventListener("input", ({ target }) => {
    const field = /** @type {HTMLInputElement} */ (target);
    sendFocus(field);
    send({ write: [field.dataset.key, field.value] });
    noteCaret();
  });

  window.backstepMirror = {
    update,
    hasKeyboard,
    nextRequest: () => JSON.stringify(requests.shift() ?? (hasCaretMoved ? caretRequest() : undefined)),
    refresh: () => requests.length || send("refresh"),
    isSettled: () => !requests.length && !hasCaretMoved,
  };
})();
