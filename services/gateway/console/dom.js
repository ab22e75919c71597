// Names come from players and content, so they only ever become text, never markup.

/**
 * @param {string} selector
 * @param {ParentNode} parent
 */
export function find(selector, parent = document) {
  const found = parent.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {HTMLElement} */ (found);
}

/**
 * Leaves unchanged text alone, so that a selection survives.
 * @param {Element} element
 * @param {string | number} text
 */
export function write(element, text) {
  if (element.textContent !== `${text}`) element.textContent = `${text}`;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(string | Node)[]} children
 */
export function html(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * The address of a view, such as `{zone}`, `{player}` or `{player, item}`.
 * @param {Record<string, string>} view
 */
export function addressOf(view) {
  return `#${new URLSearchParams(view)}`;
}

/**
 * @param {string} text
 * @param {Record<string, string>} view
 */
export function link(text, view) {
  return Object.assign(html("a", text), { href: addressOf(view) });
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {(string | Node)[]} children
 */
export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/**
 * Gives `parent` one child for each item. A child stays while its key does, so that focus and a
 * half-made click outlast a refresh.
 * @template Item
 * @template {HTMLElement | SVGElement} Child
 * @param {Element} parent
 * @param {Item[]} items
 * @param {{key(item: Item, index: number): string, make(item: Item): Child,
 *   update(child: Child, item: Item): void}} form
 */
export function mirror(parent, items, { key, make, update }) {
  const keys = items.map(key);
  const wanted = new Set(keys);
  /** @type {Map<string, Child>} */
  const kept = new Map();
  for (const child of /** @type {Child[]} */ ([...parent.children])) {
    const name = child.dataset.key ?? "";
    if (wanted.has(name)) kept.set(name, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const [index, item] of items.entries()) {
    const child = kept.get(keys[index]) ?? make(item);
    child.dataset.key = keys[index];
    update(child, item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Asks before a change.
 * @param {string} verb
 * @param {string} name
 * @param {string} consequence
 * @returns {Promise<boolean>}
 */
export function confirmed(verb, name, consequence) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#question"));
  write(find("#question-title"), `${verb} ${name}?`);
  write(find("#question-text"), consequence);
  write(find("#question-yes"), verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
