"""Copies the library's structs into reports."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from . import reports
from ._errors import read_error
from ._handles import Completion
from ._holder import read_holder
from ._values import read_bytes, read_name, read_text, read_time, read_word

T = TypeVar("T")


def _each(read: Callable[[Any], T], items: Any, count: int) -> tuple[T, ...]:
    return tuple(read(items[i]) for i in range(count))


def _status(status: Any) -> reports.NodeStatus:
    return reports.NodeStatus(
        node=read_text(status.node),
        state=read_word("redlock_node_state", "REDLOCK_NODE_", status.state),
        reason=read_text(status.reason),
        guard_left=status.guard_left_ms / 1e3,
        latency=status.latency_us / 1e6,
    )


def _waiter(waiter: Any) -> reports.Waiter:
    return reports.Waiter(
        shared=waiter.shared,
        since=read_time(waiter.since_us),
        kind=read_word("redlock_kind", "REDLOCK_KIND_", waiter.kind),
        count=waiter.count,
        waited=waiter.waited_ms / 1e3,
        callers=waiter.callers,
        host=read_name(waiter.host),
        pid=waiter.pid,
    )


def _view(view: Any) -> reports.NodeView:
    return reports.NodeView(
        status=_status(view.status),
        problem=read_text(view.problem),
        has_data=view.has_data,
        holders=_each(read_holder, view.holders, view.holder_count),
        waiters=_each(_waiter, view.waiters, view.waiter_count),
    )


def _report(report: Any) -> reports.LockReport:
    return reports.LockReport(
        name=read_name(report.name),
        state=read_word("redlock_lock_state", "REDLOCK_STATE_", report.state),
        quorum=report.quorum,
        holders=_each(read_holder, report.holders, report.holder_count),
        waiters=_each(_waiter, report.waiters, report.waiter_count),
        nodes=_each(_view, report.nodes, report.node_count),
    )


def _finding(finding: Any) -> reports.Finding:
    severity = read_word("redlock_severity", "REDLOCK_SEVERITY_", finding.severity)
    return reports.Finding(severity=severity, message=read_text(finding.message))


def _node_diagnosis(node: Any) -> reports.NodeDiagnosis:
    return reports.NodeDiagnosis(
        status=_status(node.status),
        usable=node.usable,
        latency=node.latency_us[0] / 1e6 if node.latency_us else None,
        clock_offset=node.clock_offset_us[0] / 1e6 if node.clock_offset_us else None,
        role=read_text(node.role),
        eviction=read_text(node.eviction),
        persistence=read_text(node.persistence),
        findings=_each(_finding, node.findings, node.finding_count),
    )


def read_stats(stats: Any) -> reports.Stats:
    counters = {field.name: getattr(stats, field.name) for field in fields(reports.Stats) if field.name != "nodes"}
    return reports.Stats(**counters, nodes=_each(_status, stats.nodes, stats.node_count))


def read_event(event: Any) -> reports.Event:
    loss: Any = read_text(event.loss) if event.loss else None
    return reports.Event(
        kind=read_word("redlock_event_kind", "REDLOCK_EVENT_", event.kind),
        name=read_name(event.name),
        duration=event.duration_us / 1e6,
        error=read_error(event.error) if event.error else None,
        loss=loss,
        time=read_time(event.time_us),
        lock_kind=read_word("redlock_kind", "REDLOCK_KIND_", event.lock_kind) if event.name_count else None,
        names=_each(read_name, event.names, event.name_count),
        context=read_name(event.context),
        token=read_name(event.token),
        fence=event.fence or None,
        permits=_each(int, event.permits, event.permit_count),
        previous_token=read_name(event.previous_token),
    )


def _leader(leader: Any) -> reports.Leader | None:
    if not leader:
        return None
    return reports.Leader(
        token=read_name(leader.token), host=read_name(leader.host), pid=leader.pid, payload=read_bytes(leader.payload)
    )


def read_leader(result: Completion) -> reports.Leader | None:
    return _leader(result.c.leader)


def read_owners(result: Completion) -> reports.Owners:
    return _each(_leader, result.c.owners.owners, result.c.owners.count)


def read_report(result: Completion) -> reports.LockReport:
    return _report(result.c.report)


def read_listing(result: Completion) -> list[reports.LockReport]:
    listing = result.c.listing
    return list(_each(_report, listing.reports, listing.report_count))


def read_diagnosis(result: Completion) -> reports.Diagnosis:
    diagnosis = result.c.diagnosis
    return reports.Diagnosis(
        quorum=diagnosis.quorum,
        usable=diagnosis.usable,
        nodes=_each(_node_diagnosis, diagnosis.nodes, diagnosis.node_count),
        findings=_each(_finding, diagnosis.findings, diagnosis.finding_count),
        checked=_each(read_name, diagnosis.checked, diagnosis.checked_count),
        unchecked=_each(read_name, diagnosis.unchecked, diagnosis.unchecked_count),
    )
