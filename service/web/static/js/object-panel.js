// The list of objects, with their labels.

import { $, element, removeButton, swatch } from "./dom.js";
import { addObject, nameOf, removeObject, rename } from "./objects.js";
import { state, update, watch } from "./state.js";
import { count } from "./util.js";

const list = $("objects");

function makeRow({ id, colour }) {
  const select = () => update({ selectedId: id });
  const label = element("input", { placeholder: `Object ${id}`, ariaLabel: `Label of object ${id}`, maxLength: 200, onfocus: select });
  label.onchange = () => rename(id, label.value.trim());
  const remove = removeButton("Remove", (event) => {
    event.stopPropagation();
    removeObject(id);
  });
  return element("li", { onclick: select }, swatch(colour), label, element("span", { className: "muted small" }), remove);
}

let listed = "";

watch(["objects", "selectedId"], () => {
  // Rows are rebuilt only when objects come or go, so that typing and clicking in them is not interrupted.
  const identities = JSON.stringify(state.objects.map(({ id, colour }) => [id, colour]));
  if (identities !== listed) list.replaceChildren(...state.objects.map(makeRow));
  listed = identities;
  state.objects.forEach((object, position) => {
    const row = list.children[position];
    const [, label, keys, remove] = row.children;
    row.ariaCurrent = String(object.id === state.selectedId);
    if (label !== document.activeElement) label.value = object.label;
    keys.textContent = object.keys.size ? count(object.keys.size, "key") : "no box yet";
    remove.title = remove.ariaLabel = `Remove ${nameOf(object)}`;
  });
});

watch(["selectedId"], () => {
  const row = list.querySelector("[aria-current=true]").getBoundingClientRect();
  const { top, bottom } = list.getBoundingClientRect();
  list.scrollTop += Math.max(0, row.bottom - bottom) - Math.max(0, top - row.top);
});

$("add-object").onclick = addObject;
