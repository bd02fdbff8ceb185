// The recent jobs, by video. Corrections make many jobs, so all but a video's newest are folded away.

import { addressOf } from "./address.js";
import { call, get, jobPath, videoPath } from "./api.js";
import { $, element, removeButton } from "./dom.js";
import { dropDraft } from "./drafts.js";
import { visitSignal } from "./state.js";
import { count, isUnfinished, STATUS_WORDS, videoName } from "./util.js";

const PAGE_SIZE = 50;
const REFRESH_MS = 2000;
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let jobs = [];
let cursor = null;
const unfolded = new Set();
let refreshTimer = 0;

async function remove(job) {
  if (!confirm("Delete this job and its trajectories? The video and its other jobs stay.")) return;
  await call(jobPath(job.id), { method: "DELETE" });
  dropDraft(null, job);
  jobs = jobs.filter(({ id }) => id !== job.id);
  show();
}

function thumbnail(job) {
  const className = "thumbnail";
  const onerror = ({ target }) => target.replaceWith(element("span", { className })); // The video was deleted.
  return element("img", { className, alt: "", loading: "lazy", onerror, src: `${videoPath(job.video_id)}/frames/0?width=192` });
}

function jobRow(job, newest) {
  const facts = [dateFormat.format(new Date(job.created_at)), job.engine, ...(job.parent_id ? ["corrected"] : [])];
  const about = element("span", { className: "about" }, element("span", { className: "muted small clip" }, facts.join(" · ")));
  const status = element("span", { className: "status" }, STATUS_WORDS[job.status]);
  status.dataset.status = job.status;
  const link = element("a", { href: addressOf({ job: job.id }) }, about, status);
  if (newest) {
    about.prepend(element("span", { className: "clip" }, videoName({ id: job.video_id, name: job.video_name })));
    link.prepend(thumbnail(job));
  }
  return element("div", { className: "job" }, link, removeButton("Delete this job", () => remove(job)));
}

function videoCard([id, [newest, ...earlier]]) {
  const card = element("li", {}, jobRow(newest, true));
  if (!earlier.length) return card;
  const ontoggle = ({ target }) => (target.open ? unfolded.add(id) : unfolded.delete(id));
  const summary = element("summary", {}, count(earlier.length, "earlier job"));
  card.append(element("details", { open: unfolded.has(id), ontoggle }, summary, ...earlier.map((job) => jobRow(job, false))));
  return card;
}

function show() {
  $("recent").hidden = !jobs.length && !cursor;
  $("recent-more").hidden = !cursor;
  $("recent-list").replaceChildren(...[...Map.groupBy(jobs, (job) => job.video_id)].map(videoCard));
  clearTimeout(refreshTimer);
  if (jobs.some(isUnfinished)) refreshTimer = setTimeout(refresh, REFRESH_MS, visitSignal());
}

async function refresh(signal) {
  const { items } = await get(`v1/jobs?limit=${PAGE_SIZE}`, signal);
  jobs = jobs.map((job) => items.find(({ id }) => id === job.id) ?? job);
  show();
}

async function loadPage(earlierJobs, query) {
  const page = await get(`v1/jobs?${new URLSearchParams({ limit: PAGE_SIZE, ...query })}`, visitSignal());
  jobs = [...earlierJobs, ...page.items];
  cursor = page.next;
  show();
}

export const showRecent = () => loadPage([], {});

$("recent-more").onclick = () => loadPage(jobs, { cursor });
