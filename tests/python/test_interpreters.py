"""Sub-interpreters, and a Python with no GIL."""

import sys
import sysconfig

import pytest
from support import output_of

IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))

JOB = """
import libredlock, threading
heard = threading.Event()
with libredlock.Client.from_env(on_event=lambda event: event.kind == 'released' and heard.set()) as client:
    with client.lock(NAME + 'own'):
        try:
            client.lock(NAME).acquire()
        except libredlock.Busy as error:
            print(type(error).__name__)
print(heard.wait(), flush=True)
"""


@pytest.mark.skipif(IS_FREE_THREADED, reason="there the import fails, as in an isolated one")
def test_sub_interpreters_that_share_the_gil_each_get_their_own_results(name):
    """mod_wsgi runs applications in these."""
    pytest.importorskip("_testcapi")
    source = f"""
        import _testcapi
        with client.lock(name) as lease:
            for _ in range(2):
                print(_testcapi.run_in_subinterp({JOB.replace("NAME", repr(name))!r}))
            print(lease.valid)
    """
    assert output_of(source, name) == ["Busy", "True", "0"] * 2 + ["True"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="it needs concurrent.interpreters")
def test_an_isolated_sub_interpreter_is_told_why_it_cannot_import(name):
    source = """
        from concurrent import interpreters
        try:
            (isolated := interpreters.create()).exec("import libredlock")
        except interpreters.ExecutionFailed as error:
            print(error.excinfo.type.__name__, "subinterpreters" in error.excinfo.msg)
        isolated.close()
    """
    assert output_of(source, name) == ["ImportError", "True"]


@pytest.mark.skipif(not IS_FREE_THREADED, reason="it needs a free-threaded Python")
def test_a_free_threaded_python_keeps_its_gil_off(name):
    assert output_of("print(sys._is_gil_enabled())", name) == ["False"]
