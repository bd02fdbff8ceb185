"""Rules for every test: it leaves the runner's scheduling alone, and in CI it may not skip."""

import os
import signal

import pytest

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _scheduling():
    policy = os.sched_getscheduler(0) if hasattr(os, "sched_getscheduler") else None
    return policy, os.getpriority(os.PRIO_PROCESS, 0)


_AT_START = _scheduling()


@pytest.fixture(autouse=True)
def _scheduling_is_kept():
    """Later tests' processes would inherit a raised priority, and a busy one would then starve the rest."""
    yield
    assert _scheduling() == _AT_START, "This test, or an earlier one, changed the runner's priority"


def _forbid_skipping(report):
    """A test may skip where an outside program is missing, but CI installs them."""
    if not report.skipped or os.environ.get("CI") != "true":
        return report
    # .ci/run names the programs that it has no way to install.
    if not any(f"needs {name} " in str(report.longrepr) for name in os.environ.get("CI_LACKS", "").split()):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skipping((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skipping((yield))
