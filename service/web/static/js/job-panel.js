// The Track button, the job's progress and outcome, and its options.

import { $, element } from "./dom.js";
import { hasBox } from "./objects.js";
import { nextCall } from "./request.js";
import { state, update, watch } from "./state.js";
import { cancel, track } from "./tracking.js";
import { clock, isUnfinished, STATUS_WORDS } from "./util.js";

const options = $("options");
/** The first frames carry the cost of starting, which makes an estimate from them far too long. */
const FRAMES_FOR_AN_ESTIMATE = 30;

$("track").onclick = track;
$("cancel").onclick = cancel;

watch(["objects", "options", "result", "busy"], () => {
  const outdated = Boolean(nextCall());
  $("track").hidden = state.busy;
  $("track").disabled = !outdated || Boolean(state.video.gone);
  $("track").textContent = !state.result || !state.objects.some(hasBox) ? "Track" : outdated ? "Track the changes" : "Up to date";
  $("download-note").hidden = !outdated;
});

function progressWords(job) {
  if (!isUnfinished(job)) return "Loading…";
  if (job.status === "queued") return "Waiting for a worker…";
  const { done, total, eta_seconds: eta } = job.progress;
  if (!done) return "Starting…";
  const telling = eta >= 1 && done >= FRAMES_FOR_AN_ESTIMATE;
  return `${Math.floor((100 * done) / total)}%${telling ? `, about ${clock(eta)} left` : ""}`;
}

watch(["video", "job", "busy"], () => {
  const { job, busy, video } = state;
  // Between two jobs, the last one's status would be old news.
  const status = job && (isUnfinished(job) || !busy) ? job.status : "";
  $("job-status").dataset.status = status;
  $("job-status").textContent = STATUS_WORDS[status] ?? "";

  $("job-running").hidden = !busy;
  $("cancel").hidden = !isUnfinished(job);
  $("job-text").textContent = progressWords(job);
  if (status === "running" && job.progress.done) $("job-progress").value = job.progress.done / job.progress.total;
  else $("job-progress").removeAttribute("value");

  $("job-error").hidden = status !== "failed";
  $("job-error").textContent = job?.error?.detail;
  const warnings = new Set([...(video.warnings ?? []), ...(job?.warnings ?? [])]);
  $("warnings").replaceChildren(...[...warnings].map((warning) => element("li", {}, warning)));
});

watch(["options"], () => {
  const fields = options.elements;
  for (const [name, value] of Object.entries(state.options)) fields[name].value = value;
  fields.start.max = fields.end.max = state.video.frames - 1;
});

options.onchange = () => {
  if (!options.reportValidity()) return;
  const { engine, preset, start, end } = options.elements;
  update({ options: { engine: engine.value, preset: preset.value, start: start.valueAsNumber, end: end.valueAsNumber } });
};
