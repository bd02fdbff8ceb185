// Downloads the result in any format, or the video with its boxes drawn.

import { call, jobPath } from "./api.js";
import { $, element } from "./dom.js";
import { clearNotice } from "./notice.js";
import { state, visitSignal, watch } from "./state.js";
import { sleep } from "./util.js";

const optionLabels = [...$("export-options").children];

function showOptions() {
  for (const label of optionLabels) label.hidden = !label.dataset.formats.split(" ").includes($("format").value);
  $("export-options").hidden = optionLabels.every((label) => label.hidden);
}

function address() {
  const format = $("format").value;
  if (format === "preview") return `${jobPath(state.result.id)}/preview`;
  const query = new URLSearchParams({ format });
  if (format === "otb") query.set("object", state.selectedId);
  for (const { hidden, control } of optionLabels) if (!hidden && control.value) query.set(control.name, control.value);
  return `${jobPath(state.result.id)}/trajectories?${query}`;
}

/** Wait until the server is ready to send a file. A link alone would hide the words of a refusal. */
async function whenReady(path, signal) {
  for (;;) {
    const reply = await call(path, { signal, cache: "no-store" });
    await reply.body.cancel();
    if (reply.status !== 202) return;
    await sleep(Number(reply.headers.get("Retry-After") ?? 1));
  }
}

$("download").onclick = async () => {
  const href = address();
  clearNotice();
  Object.assign($("download"), { disabled: true, textContent: "Preparing…" });
  try {
    await whenReady(href, visitSignal());
    element("a", { href, download: "" }).click(); // The browser streams it to disk, however large it is.
  } finally {
    Object.assign($("download"), { disabled: false, textContent: "Download" });
  }
};

$("format").onchange = showOptions;

watch(["video", "result"], () => {
  $("downloads").hidden = !state.result;
  showOptions();
});
