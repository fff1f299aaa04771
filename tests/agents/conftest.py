import logging

import pytest


@pytest.fixture(params=["grid", "mesh"])
def kind(request):
    return request.param


@pytest.fixture(params=["transform", "velocity"])
def drive(request):
    return request.param


@pytest.fixture(autouse=True)
def no_logged_errors(caplog):
    """Errors in handlers and in an agent's own decisions are only logged."""
    yield
    records = caplog.get_records("call")
    assert not [record.getMessage() for record in records if record.levelno >= logging.ERROR]
