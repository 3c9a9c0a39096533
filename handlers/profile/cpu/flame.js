// A click on a box makes it as wide as the graph. One on "all" goes back.
const boxes = [...document.querySelectorAll("g")].map(g => {
  const [title, rect, text] = g.children, [name, share] = title.textContent.split("\n");
  return {g, rect, text, name, share, x: +rect.getAttribute("x"), width: +rect.getAttribute("width")};
});
const all = boxes[0];

function label({name, share}, room) {
  if (name.length + 1 + share.length <= room) return name + " " + share;
  while (name.length > room && name.includes("::")) name = name.slice(name.indexOf("::") + 2);
  return name.length <= room ? name : room < 4 ? "" : name.slice(0, room - 1) + "…";
}

function zoom(to) {
  const scale = all.width / to.width;
  for (const box of boxes) {
    const left = Math.max(box.x, to.x), overlap = Math.min(box.x + box.width, to.x + to.width) - left;
    const x = all.x + (left - to.x) * scale, width = Math.max(0, overlap * scale);
    box.g.style.display = overlap > 0.05 ? "" : "none";
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.text.setAttribute("x", x + 5);
    box.text.textContent = label(box, Math.floor((width - 8) / 7.25));
  }
}

for (const box of boxes) box.g.addEventListener("click", () => zoom(box));
