"""The collector for prometheus-client. test_servers.py scrapes it under gunicorn."""

import os
import re

import libredlock
import pytest
from libredlock.prometheus import Collector
from prometheus_client import CollectorRegistry, generate_latest
from support import ROOT, eventually, output_of


def registry_of(*collectors):
    registry = CollectorRegistry(auto_describe=True)
    for collector in collectors:
        registry.register(collector)
    return registry


@pytest.fixture(params=["one process", "several"])
def mode(request, monkeypatch, tmp_path):
    if request.param == "several":
        monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(tmp_path))


def test_it_has_the_manuals_metrics_and_all_that_the_alerts_and_the_dashboard_use(client, mode):
    registry = registry_of(Collector(client))
    page = eventually(lambda: generate_latest(registry).decode())
    manual = re.findall(r"^\| `(redlock_\w+)` \| (\w+)", (ROOT / "docs/metrics.md").read_text(), re.M)
    assert set(re.findall(r"^# TYPE (\w+) (\w+)", page, re.M)) == set(manual)
    for file in "alerts.yml", "dashboard.json":
        used = set(re.findall(r"\bredlock_\w+", (ROOT / "monitoring" / file).read_text()))
        assert used and used <= set(re.findall(r"^\w+", page, re.M))


def test_it_counts_by_outcome_and_has_the_histograms(fake_nodes):
    client = fake_nodes.open()
    value = registry_of(Collector(client)).get_sample_value
    with client.lock("job"):
        with pytest.raises(libredlock.Busy):
            client.lock("job", wait=5).acquire()
        assert value("redlock_leases_held") == 1
    fake_nodes.take_down(4)
    assert [value("redlock_acquires_total", {"outcome": each}) for each in ("acquired", "busy", "closed")] == [1, 1, 0]
    assert [value("redlock_acquire_wait_seconds_bucket", {"le": each}) for each in ("2.5", "10", "+Inf")] == [1, 2, 2]
    assert value("redlock_lease_hold_seconds_sum") == pytest.approx(5, abs=0.01)
    assert value("redlock_node_state", {"node": "memory:4", "state": "down"}) == 1


def test_labels_tell_clients_apart_and_stay_text(fake_nodes, mode):
    clients, pools = [fake_nodes.open(), fake_nodes.open()], ["plain", 'é "b"\\\n} 1']
    clients[1].lock("job").acquire().release()
    collector = Collector(clients[0], {"pool": pools[0]})
    collector.add(clients[1], {"pool": pools[1]})
    value = (registry := registry_of(collector)).get_sample_value
    eventually(lambda: [value("redlock_lease_hold_seconds_count", {"pool": pool}) for pool in pools] == [0, 1])
    assert generate_latest(registry).count(b"# TYPE redlock_leases_held ") == 1
    with pytest.raises(libredlock.InvalidArgument, match="its own"):
        collector.add(clients[1], {"pool": pools[0]})
    for bad in "le", "pid", "two words":
        with pytest.raises(libredlock.InvalidArgument, match="label"):
            Collector(clients[0], {bad: "x"})


def test_the_counts_of_a_client_that_has_closed_stay_and_its_gauges_go(fake_nodes, monkeypatch, tmp_path):
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(tmp_path))
    Collector(client := fake_nodes.open())
    value = registry_of(Collector(client)).get_sample_value  # A second collector must not count it twice.
    eventually(lambda: value("redlock_quorum_nodes", {"pid": str(os.getpid())}) == 3)
    client.lock("job").acquire().release()
    client.close()
    eventually(lambda: value("redlock_quorum_nodes", {"pid": str(os.getpid())}) is None)
    assert value("redlock_acquires_total", {"outcome": "acquired"}) == 1


def test_children_of_multiprocessing_leave_their_last_counts(name, monkeypatch, tmp_path):
    source = """
        import multiprocessing
        from libredlock.prometheus import Collector
        collector = Collector(client)
        for _ in range(2):
            work = lambda: client.lock(name, wait=inf).acquire().release()
            (child := multiprocessing.get_context("fork").Process(target=work)).start()
            child.join()
        print(int(next(iter(collector.collect())).samples[0].value))
    """
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(tmp_path))
    assert output_of(source, name) == ["2"]


def test_a_missing_folder_is_logged_and_costs_no_lock(fake_nodes, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(tmp_path / "missing"))
    Collector(client := fake_nodes.open())
    eventually(lambda: "Check PROMETHEUS_MULTIPROC_DIR" in caplog.text)
    client.lock("job").acquire().release()
