"""From the body of a POST to a queued job. A refusal at any step leaves nothing behind."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from engine.video import index_video
from service.api.bodies import MAX_JSON_BYTES, Form
from service.backend import Backend
from service.errors import KeytrackError, quote
from service.formats import MAX_ANNOTATION_BYTES, read_annotations
from service.jobs.records import Job, Submission
from service.jobs.refine import RefineRequest, refined_request
from service.request import JobRequest, KeyFrameRequest, Plan, make_plan, parse_box
from service.storage.record import ID_LENGTH, new_id, now
from service.videos import VideoRecord

_SOURCES = ("request", "box", "annotations")
_OVERRIDES = ("video_id", "engine", "preset")
FORM_FIELDS = {
    "request": MAX_JSON_BYTES,
    "annotations": MAX_ANNOTATION_BYTES,
    **dict.fromkeys(("box", "frame", *_OVERRIDES), 1024),
}
"""The parts of the form besides `video`, with their limits in bytes."""


@dataclass(frozen=True)
class Intake:
    """Makes one job. With an idempotency key, it may hand back the job that an earlier try made."""

    backend: Backend
    idempotency_key: str | None

    def check_room(self) -> None:
        """Refuse before the body is read. A repeated request adds nothing to the queue."""
        if not self._earlier_job():
            self.backend.check_room()

    def submit(self, form: Form) -> Job:
        backend = self.backend
        _check_parts(form)
        request = None if "annotations" in form.fields else _request_of(form)
        video_id = request.video_id if request else _text(form, "video_id")
        if form.video and video_id:
            raise KeytrackError("invalid_request", "Send either a video or a video_id, not both.")
        if form.video:
            index = index_video(form.video)
        elif video_id:
            video = backend.videos.get(video_id)
            index = backend.videos.index(video_id)
        else:
            raise KeytrackError("invalid_request", "video_id is required when no video is sent.")
        request = request or _overridden(read_annotations(bytes(form.fields["annotations"]), index), form)
        plan = make_plan(request, index).model_copy(update={"video_id": video_id})
        fingerprint = self._fingerprint(plan, video=form.video)

        if job := self._earlier_job():
            return self._checked(job, fingerprint)
        if not form.video:
            return self._queue(request, plan, video, fingerprint)
        video = backend.add_video(form.video, form.video_name, index)
        try:
            job = self._queue(request, plan, video, fingerprint)
        finally:
            if not job or job.submission.video_id != video.id:
                backend.delete_video(video.id)
        return job

    def refine(self, parent: Job, changes: RefineRequest) -> Job:
        backend = self.backend
        video = backend.videos.of_job(parent.submission.video_id)
        index = backend.videos.index(video.id)
        request = refined_request(
            backend.jobs.plan(parent), parent.submission.engine_was_named, changes, index
        )
        plan = make_plan(request, index)
        fingerprint = self._fingerprint(plan, parent_id=parent.id)
        if job := self._earlier_job():
            return self._checked(job, fingerprint)
        return self._queue(request, plan, video, fingerprint, parent.id)

    def _queue(
        self,
        request: JobRequest,
        plan: Plan,
        video: VideoRecord,
        fingerprint: str | None,
        parent_id: str | None = None,
    ) -> Job:
        self.backend.check_room()
        submission = Submission(
            id=self._keyed_id() or new_id(),
            folder=new_id(),
            video_id=video.id,
            video_name=video.name,
            engine=plan.engine,
            engine_was_named=request.engine is not None,
            preset=plan.preset,
            frames=plan.end - plan.start + 1,
            parent_id=parent_id,
            fingerprint=fingerprint,
            warnings=video.warnings,
            created_at=now(),
        )
        job = self.backend.submit(submission, plan.model_copy(update={"video_id": video.id}))
        return self._checked(job, fingerprint)

    def _keyed_id(self) -> str | None:
        """The key determines the id, so storage itself settles a race between two tries."""
        key = self.idempotency_key
        return hashlib.sha256(key.encode()).hexdigest()[:ID_LENGTH] if key else None

    def _earlier_job(self) -> Job | None:
        job_id = self._keyed_id()
        return self.backend.jobs.find(job_id) if job_id else None

    def _fingerprint(self, plan: Plan, parent_id: str = "", video: Path | None = None) -> str | None:
        if not self.idempotency_key:
            return None
        digest = hashlib.sha256((parent_id + plan.model_dump_json()).encode())
        if video:
            with video.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def _checked(self, job: Job, fingerprint: str | None) -> Job:
        if job.submission.fingerprint != fingerprint:
            detail = (
                f"Idempotency-Key: {quote(self.idempotency_key)} was used for a different request, "
                f"the job {job.id}. Give each new request a new key."
            )
            raise KeytrackError("idempotency_key_reused", detail)
        return job


def _check_parts(form: Form) -> None:
    given = [name for name in _SOURCES if name in form.fields]
    if len(given) != 1:
        detail = f"Send exactly one of {', '.join(_SOURCES)}. The form has {' and '.join(given) or 'none'}."
        raise KeytrackError("invalid_request", detail)
    if "frame" in form.fields and given != ["box"]:
        raise KeytrackError("invalid_request", f"frame goes with box, not with {given[0]}.")


def _text(form: Form, name: str) -> str | None:
    return form.fields.get(name, b"").decode(errors="replace").strip() or None


def _request_of(form: Form) -> JobRequest:
    if "request" in form.fields:
        return _overridden(JobRequest.parse(bytes(form.fields["request"])), form)
    key = KeyFrameRequest.parse(
        {"frame": _text(form, "frame") or 0, "box": parse_box(_text(form, "box") or "")}
    )
    return _overridden(JobRequest.parse({"objects": [{"keyframes": [key]}]}), form)


def _overridden(request: JobRequest, form: Form) -> JobRequest:
    overrides = {name: text for name in _OVERRIDES if (text := _text(form, name))}
    return JobRequest.parse(dict(request) | overrides)
