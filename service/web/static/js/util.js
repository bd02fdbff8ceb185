// Arithmetic, waiting and wording that several modules need.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Seconds as m:ss, with the given number of decimals. */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = rounded % 60;
  return `${Math.floor(rounded / 60)}:${rest < 10 ? "0" : ""}${rest.toFixed(decimals)}`;
}

export const STATUS_WORDS = {
  queued: "Waiting",
  running: "Tracking",
  succeeded: "Done",
  failed: "Failed",
  canceled: "Canceled",
};

export const isUnfinished = (job) => job?.status === "queued" || job?.status === "running";

export const videoName = (video) => video.name ?? `Video ${video.id.slice(0, 8)}`;
