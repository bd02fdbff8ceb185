// Sends jobs, follows them to their end, and tracks again after corrections.

import { get, jobPath, post } from "./api.js";
import { $ } from "./dom.js";
import { dropDraft, loadDraft, saveDraft } from "./drafts.js";
import { clearNotice, showError } from "./notice.js";
import { nextCall } from "./request.js";
import { state, update, visitSignal, watch } from "./state.js";
import { loadTracks } from "./tracks.js";
import { isUnfinished, sleep } from "./util.js";

/** A box is often adjusted right after it is drawn. The pause lets one job take both changes. */
const REFINE_DELAY_MS = 600;
const RETRY_SECONDS = 1;

/** The objects and options that the job in the address holds. Anything else is a draft. */
let sent = {};
/** The objects as they were opened or last sent. Anything else is a correction made since. */
let settled = null;
let unsaved = false;
let refineTimer = 0;

function keepDraft() {
  const edited = state.objects !== sent.objects || state.options !== sent.options;
  if (!edited) dropDraft(state.video, state.job);
  unsaved = edited && !saveDraft();
}

/** Only refinements start by themselves. A job that starts over waits for the Track button. */
function refineSoon() {
  clearTimeout(refineTimer);
  if (state.objects === settled) return;
  refineTimer = setTimeout(() => {
    if (state.dragged) refineSoon();
    else if (state.result && $("auto-refine").checked && nextCall()?.refines) track();
  }, REFINE_DELAY_MS);
}

watch(["video"], () => {
  settled = state.objects;
  sent = loadDraft(state.video, state.job) ? {} : { objects: state.objects, options: state.options };
});
watch(["objects", "options"], keepDraft);
watch(["objects"], refineSoon);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

/** Show a job's progress until its event stream ends or breaks. */
function showProgress(id, signal) {
  return new Promise((resolve) => {
    const events = new EventSource(`${jobPath(id)}/events`);
    const stop = () => {
      events.close();
      signal.removeEventListener("abort", stop);
      resolve();
    };
    events.addEventListener("progress", ({ data }) => {
      const { status, progress } = JSON.parse(data);
      update({ job: { ...state.job, status, progress } });
    });
    events.addEventListener("end", stop);
    events.onerror = stop;
    signal.addEventListener("abort", stop);
  });
}

/** The job once it has ended. It outlasts a restart of the server, as the job does. */
async function outcome(job, signal) {
  let away = false;
  while (isUnfinished(job)) {
    await showProgress(job.id, signal);
    try {
      job = await get(`${jobPath(job.id)}?wait=${RETRY_SECONDS}`, signal);
      update({ job });
      if (away) clearNotice();
      away = false;
    } catch (error) {
      if (!error.passing) throw error;
      away = true;
      showError(error);
      await sleep(RETRY_SECONDS);
      signal.throwIfAborted();
    }
  }
  return job;
}

/** Stay busy while `start` gives a job, that job runs, and its result loads. */
async function run(start) {
  const signal = visitSignal();
  update({ busy: true });
  try {
    const job = await outcome(await start(signal), signal);
    if (job.status !== "succeeded") return;
    update({ tracks: await loadTracks(job, signal), result: job });
    refineSoon();
  } finally {
    if (!signal.aborted) update({ busy: false });
  }
}

export async function track() {
  const next = !state.busy && !state.video.gone && nextCall();
  if (!next) return;
  clearNotice();
  await run(async (signal) => {
    const { objects, options } = state;
    const job = await post(next.path, next.body, signal);
    dropDraft(state.video, state.job);
    sent = { objects, options };
    settled = objects;
    update({ job });
    keepDraft();
    return job;
  });
}

/** Pick up the job in the address. Until a refinement succeeds, its parent's result is the one on screen. */
export function resume() {
  return run(async (signal) => {
    const { job } = state;
    if (job.status === "succeeded" || !job.parent_id) return job;
    try {
      const parent = await get(jobPath(job.parent_id), signal);
      update({ tracks: await loadTracks(parent, signal), result: parent });
    } catch (error) {
      if (!error.gone) throw error;
    }
    return job;
  });
}

export const cancel = () => post(`${jobPath(state.job.id)}/cancel`);
