"""Seeded simulation studies of the rates that the manual states. See docs/validation.md."""

import pytest


@pytest.fixture
def measured(record_property):
    """Records a rate for the summary, and hands it back."""

    def record(label, rate):
        record_property(label, f"{rate:.1%}")
        return rate

    return record


def pytest_terminal_summary(terminalreporter):
    reports = [x for each in ("passed", "failed") for x in terminalreporter.stats.get(each, [])]
    for report in sorted(reports, key=lambda x: x.nodeid):
        rates = ", ".join(f"{label} {rate}" for label, rate in report.user_properties)
        terminalreporter.write_line(f"{report.nodeid.partition('::')[2]}: {rates}")
