/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Strings become text, never markup: names come from other players.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(string | Node)[]} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {HTMLElement} canvas */
export function penOf(canvas) {
  const pen = canvas instanceof HTMLCanvasElement && canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

/**
 * Builds an element's children again only when `key` has changed, so that a click can finish.
 * @param {HTMLElement} parent
 * @param {unknown} key
 * @param {() => Node[]} build
 */
export function refill(parent, key, build) {
  const text = JSON.stringify(key);
  if (parent.dataset.key === text) return;
  parent.dataset.key = text;
  parent.replaceChildren(...build());
}
