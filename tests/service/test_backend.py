"""Races and half-done work that the real processes meet too rarely to be tested there."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from engine.video import index_video
from service.backend import Backend
from service.cli.private_redis import private_redis, socket_path
from service.errors import KeytrackError
from service.jobs import tasks
from service.jobs.janitor import Janitor
from service.jobs.queue import Task
from service.jobs.records import Job, Submission
from service.request import Plan
from service.settings import Settings
from service.storage.record import new_id, now
from tests.e2e.clips import make_clip
from tests.e2e.harness import eventually

PLAN = Plan(video_id=None, engine="omrndl", preset="tuned", seed=0, start=0, end=0, params={}, objects=[])


@pytest.fixture
def backend(tmp_path):
    with private_redis(tmp_path):
        backend = Backend(Settings(data=tmp_path, redis=f"unix://{socket_path(tmp_path)}", storage=None))
        with backend.redis:
            yield backend


def submission(**changes):
    fields = {"id": new_id(), "folder": new_id(), "video_id": new_id(), "frames": 1, "created_at": now()}
    nothing = dict.fromkeys(["video_name", "parent_id", "fingerprint"])
    return Submission(
        engine="omrndl", engine_was_named=False, preset="tuned", warnings=[], **nothing, **fields | changes
    )


def tickets(backend):
    return [Task.of(ticket).job_id for ticket in backend.queue.rq.jobs]


def test_the_first_outcome_wins(backend):
    job = backend.submit(submission(), PLAN)
    with ThreadPoolExecutor(8) as pool:
        ended = list(pool.map(lambda status: backend.finish(job, status), ["succeeded", "canceled"] * 4))
    assert len({job.outcome.model_dump_json() for job in ended}) == 1


def test_a_late_worker_neither_revives_a_deleted_job_nor_ends_its_successor(backend):
    old = backend.begin(backend.submit(submission(), PLAN))
    backend.delete_job(old.id)
    with pytest.raises(KeytrackError):
        backend.finish(old, "succeeded")
    assert backend.storage.folders(f"jobs/{old.id}") == []

    backend.submit(submission(id=old.id), PLAN)
    backend.finish(old, "succeeded")
    assert backend.jobs.get(old.id).status == "queued"


def test_a_job_whose_ticket_was_lost_gets_exactly_one_more(backend):
    lost, waiting, leased = (backend.submit(submission(), PLAN) for _ in range(3))
    for ticket in backend.queue.rq.jobs[::2]:
        ticket.delete()
    janitors = [Janitor(backend), Janitor(backend)]

    def tickets_after_a_round():
        assert backend.queue.hold(Task("track", leased.id), "a worker")
        for janitor in janitors:
            janitor.do_round()
        return tickets(backend)

    eventually(lambda: len(tickets_after_a_round()) > 1)
    assert tickets_after_a_round() == [waiting.id, lost.id]
    assert not backend.queue.hold(Task("track", leased.id), "another worker")


def test_pages_miss_and_repeat_nothing_when_jobs_share_a_microsecond(backend):
    moment = now()
    jobs = [Job(submission(created_at=moment + timedelta(microseconds=n // 4))) for n in range(10)]
    backend.catalog.put_jobs(jobs)
    newest_first = [job.id for job in sorted(jobs, key=lambda job: (job.submission.created_at, job.id))][::-1]
    for limit in range(1, 12):
        pages = [backend.catalog.page(backend.catalog.jobs(), limit, None)]
        while pages[-1].next:
            pages.append(backend.catalog.page(backend.catalog.jobs(), limit, pages[-1].next))
        assert [job_id for page in pages for job_id in page.ids] == newest_first


def test_old_orphans_go_but_fresh_ones_and_unreadable_records_stay(backend, tmp_path):
    old, fresh, later = new_id(), new_id(), new_id()
    good = backend.submit(submission(), PLAN)
    backend.storage.create(f"videos/{old}/data", b"")
    backend.storage.create(f"videos/{fresh}/data", b"")
    backend.storage.create(f"jobs/{later}/job.json", b'{"format": 2}')
    for path in tmp_path.rglob("*"):
        if fresh not in str(path):
            os.utime(path, (0, 0))
    backend.redis.flushall()
    Janitor(backend).wait_for_catalog()
    assert backend.storage.folders("videos") == [fresh]
    assert set(backend.storage.folders("jobs")) == {good.id, later}
    assert backend.catalog.ids(backend.catalog.jobs()) == [good.id]


def test_a_sweep_spares_folders_that_are_in_use_or_not_ours(backend, tmp_path):
    with backend.scratch.folder() as left_behind:
        pass
    left_behind.mkdir()
    (users := tmp_path / "scratch/notes").mkdir()
    with backend.scratch.folder() as folder:
        backend.scratch.sweep()
        assert set((tmp_path / "scratch").iterdir()) == {folder, users}


def test_a_preview_does_not_outlive_a_video_that_is_deleted_while_it_is_drawn(backend, tmp_path, monkeypatch):
    path = make_clip(tmp_path / "clip.mp4", frames=2).path
    video = backend.add_video(path, None, index_video(path))
    job = backend.finish(backend.submit(submission(video_id=video.id), PLAN), "succeeded")

    def draw(_video, _result, preview, _progress):
        backend.delete_video(video.id)
        preview.write_bytes(b"pictures")

    monkeypatch.setattr(backend.jobs, "result", lambda _: None)
    monkeypatch.setattr(tasks, "write_preview", draw)
    tasks._draw_preview(backend, job, None)
    assert not backend.jobs.has_preview(job)
