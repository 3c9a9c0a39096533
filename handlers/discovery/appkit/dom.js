// Helpers for drawing. They put text on the page only through textContent.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string | number} [text]
 */
function element(tag, className, text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = String(text);
  return node;
}

/**
 * Spells out the characters that would hide or reorder part of a name.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {number} count
 * @param {string} noun in the singular
 */
function counted(count, noun) {
  return `${count ? count.toLocaleString("en") : "No"} ${noun}${count === 1 ? "" : "s"}`;
}
