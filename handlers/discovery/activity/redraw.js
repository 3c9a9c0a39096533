// Helpers for changing a page that somebody is reading.

/**
 * Leaves unchanged text alone, so that a selection in it stays.
 * @param {HTMLElement} node
 * @param {string} text
 */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {HTMLElement} node */
function holdsSelection(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(node, true);
}

/**
 * Makes a change inside a scrolling box, and scrolls so that anchor does not move.
 * @param {HTMLElement} box
 * @param {HTMLElement | undefined} anchor
 * @param {() => void} change
 */
function keepInPlace(box, anchor, change) {
  const offset = anchor ? anchor.offsetTop - box.scrollTop : 0;
  change();
  if (anchor?.isConnected && anchor.offsetTop - box.scrollTop !== offset) box.scrollTop = anchor.offsetTop - offset;
}
