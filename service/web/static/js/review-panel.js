// The spans that the engine doubts, and the way to the frame where a box helps most.

import { $, element, swatch } from "./dom.js";
import { nameOf } from "./objects.js";
import { seek } from "./player.js";
import { state, update, watch } from "./state.js";
import { trackOf } from "./tracks.js";
import { count } from "./util.js";
import { zoomToFit } from "./view.js";

const LISTED = 100;
const REASONS = { lost: "Lost", interpolated: "Not seen", passes_disagree: "Passes disagree", low_confidence: "Low confidence" };

/** Spans of all objects, worst first, less those whose frame has been given a key since. */
function openSpans() {
  const spans = state.objects.flatMap((object) =>
    (trackOf(object)?.review ?? []).filter(({ frame }) => !object.keys.has(frame)).map((span) => ({ ...span, object })),
  );
  return spans.sort((a, b) => b.severity - a.severity);
}

function goTo({ object, frame }) {
  update({ selectedId: object.id });
  seek(frame);
  zoomToFit();
}

function makeRow(span) {
  const frames = span.start === span.end ? span.start : `${span.start}–${span.end}`;
  const button = element(
    "button",
    { title: `Go to frame ${span.frame}`, onclick: () => goTo(span) },
    swatch(span.object.colour),
    element("span", { className: "clip" }, nameOf(span.object)),
    element("span", { className: "muted figures" }, `${REASONS[span.reason]}, ${frames}`),
  );
  return element("li", {}, button);
}

watch(["objects", "tracks"], () => {
  const spans = openSpans();
  $("review").hidden = !state.result;
  $("review-count").textContent = spans.length ? count(spans.length, "doubtful span") : "No doubtful spans";
  $("worst").hidden = !spans.length;
  $("worst").onclick = () => spans.length && goTo(spans[0]);
  $("review-list").replaceChildren(...spans.slice(0, LISTED).map(makeRow));
});
