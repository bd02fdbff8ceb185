"""A test may skip where an outside program is missing. In CI, which installs them, a skip fails."""

import os
import signal

import pytest

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _forbid_skipping(report):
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
