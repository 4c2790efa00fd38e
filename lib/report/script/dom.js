// Making and finding elements. Text only ever becomes text nodes, so users' names stay text.

/** @param {string} tag @param {Record<string, string>} attributes @param {(Node | string)[]} children */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * An element that the page is known to have.
 * @template {HTMLElement} T
 * @param {string} selector @param {new () => T} type
 */
export function required(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @param {string} id */
export function byId(id) {
  return required(`#${id}`, HTMLElement);
}

/**
 * Makes an element act on a click, and on Enter.
 * @param {HTMLElement | SVGElement} target @param {() => void} act
 */
export function onActivate(target, act) {
  target.addEventListener("click", act);
  if (target instanceof HTMLButtonElement) return;

  target.tabIndex = 0;
  target.addEventListener("keydown", (event) => {
    if (event instanceof KeyboardEvent && event.key === "Enter") act();
  });
}
