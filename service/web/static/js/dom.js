// Small helpers for the document. Text only ever enters it as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

/** Make an element from its properties and children. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A button with a cross on it. */
export function removeButton(title, onclick) {
  const cross = $("notice-close").firstElementChild.cloneNode(true);
  return element("button", { className: "icon", title, ariaLabel: title, onclick }, cross);
}

export function swatch(colour) {
  const node = element("i", { className: "swatch" });
  node.style.background = colour;
  return node;
}

const rootStyle = getComputedStyle(document.documentElement);

/** The colours named in base.css, for the canvases. */
export const theme = Object.fromEntries(
  ["stage", "page", "raised", "text", "muted", "review", "lost", "interpolated", "absent"].map(
    (name) => [name, rootStyle.getPropertyValue(`--${name}`)],
  ),
);

/** Wrap `draw` so that any number of calls paint once, before the next screen refresh. */
export function oncePerRefresh(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

/** Clear a canvas, match it to its size on screen, and return a context that measures in CSS pixels. */
export function blankContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  context.font = `500 12px ${rootStyle.fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/** Where a pointer event falls in an element, in CSS pixels. */
export function pointIn(node, event) {
  const { left, top } = node.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}
