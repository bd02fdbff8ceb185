// Opens what the address names: a job, a video, or else the first view.

import "./download-panel.js";
import "./job-panel.js";
import "./keyboard.js";
import "./object-panel.js";
import "./point-panel.js";
import "./review-panel.js";
import "./stage.js";
import "./timeline.js";
import "./transport.js";
import "./upload.js";

import { readAddress } from "./address.js";
import { get, jobPath, videoPath } from "./api.js";
import { $ } from "./dom.js";
import { loadDraft } from "./drafts.js";
import { clearNotice, showError } from "./notice.js";
import { fromRequest, setKey } from "./objects.js";
import { showRecent } from "./recent.js";
import { optionsOf } from "./request.js";
import { reset, update, visitSignal } from "./state.js";
import { resume } from "./tracking.js";
import { clamp, clock, count, videoName } from "./util.js";

function showView(video) {
  $("home").hidden = Boolean(video);
  $("editor").hidden = !video;
  document.title = video ? `${videoName(video)} – Keytrack` : "Keytrack";
  $("video-name").textContent = video ? videoName(video) : "";
  $("video-facts").textContent = video ? `${video.width} × ${video.height} · ${count(video.frames, "frame")} · ${clock(video.duration)}` : "";
}

/** A job's video. If it has been deleted, the result still knows its size. */
async function videoOf(job, signal) {
  try {
    return await get(videoPath(job.video_id), signal);
  } catch (error) {
    if (!error.gone || job.status !== "succeeded") throw error;
    const { start } = job.request;
    const { video } = await get(`${jobPath(job.id)}/trajectories?start=${start}&end=${start}`, signal);
    return { ...video, name: job.video_name, gone: true };
  }
}

async function openEditor(address) {
  const signal = visitSignal();
  const job = address.job ? await get(jobPath(address.job), signal) : null;
  const video = await (job ? videoOf(job, signal) : get(videoPath(address.video), signal));
  const draft = loadDraft(video, job);
  const objects = fromRequest(draft?.objects ?? job?.request.objects ?? []);
  showView(video);
  update({
    video,
    job,
    objects,
    selectedId: (objects.find(({ id }) => id === address.object) ?? objects[0]).id,
    options: draft?.options ?? optionsOf(job?.request, video),
    frame: clamp(Number.parseInt(address.frame ?? job?.request.start) || 0, 0, video.frames - 1),
  });
  if (job) resume();
  else if (address.box && !draft) setKey(0, address.box.split(",").map(Number));
}

async function openAddress() {
  const address = readAddress();
  reset();
  clearNotice();
  $("editor").hidden = true;
  if (address.job || address.video) {
    try {
      return await openEditor(address);
    } catch (error) {
      if (error.name === "AbortError") return;
      showError(error);
    }
  }
  showView(null);
  await showRecent();
}

addEventListener("hashchange", openAddress);
openAddress();
