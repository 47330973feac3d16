// Everything reaches the page through here, as text nodes. No string is ever parsed as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, { tone, ...properties }, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  if (tone) made.dataset.tone = tone;
  made.append(...children.filter((child) => child != null));
  return made;
}

// Leaves alone what has not changed, so that a selection or the focus survives an update.
export function fill(parent, children) {
  children = children.map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  if (old.length !== children.length) return parent.replaceChildren(...children);
  children.forEach((child, index) => child.isEqualNode(old[index]) || old[index].replaceWith(child));
}

export const say = (id, text) => fill($(id), [text]);

export function fillTable(id, rows, whenEmpty) {
  fill($(id), rows.length ? rows : [element("tr", {}, element("td", { className: "empty", colSpan: 6 }, whenEmpty))]);
}

export function fillList(id, items, whenEmpty) {
  fill($(id), items.length ? items : [element("li", { className: "empty" }, whenEmpty)]);
}
