import pytest
from databases import MySql, Postgres

DATABASES = {"postgres": Postgres, "mysql": MySql}


def pytest_addoption(parser):
    parser.addoption("--database", choices=DATABASES, help="runs only the tests on this kind of SQL database")
    parser.addoption("--mysql-option", action="append", default=[], help="an argument for MariaDB's or MySQL's server")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        kind = item.callspec.params.get("sql_server") if hasattr(item, "callspec") else None
        only = item.get_closest_marker("only")
        return config.option.database in (None, kind) and (not only or only.args == (kind,))

    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session", params=DATABASES)
def sql_server(request):
    with DATABASES[request.param].start(request.config.option.mysql_option) as database:
        yield database


@pytest.fixture
def db(sql_server):
    sql_server.empty()
    yield sql_server
    sql_server.close_sessions()
