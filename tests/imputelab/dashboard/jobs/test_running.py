"""What a page shows while jobs come and go."""

import pytest
from streamlit.testing.v1 import AppTest

from imputelab.dashboard.frame import WORKSPACE
from imputelab.dashboard.state.loaded import Source
from tests.imputelab.dashboard.jobs.gate import Gate
from tests.imputelab.dashboard.visiting import PATIENCE, Visit
from tests.tables import ROOT, related


def a_page(gate):
    import streamlit as st

    from imputelab.dashboard.frame import page
    from imputelab.dashboard.jobs.running import Task, on_request

    with page("Compare") as space:
        setting = space.choices["setting"]

        def work():
            if setting == "slow":
                gate()
            return f"the {setting} result"

        result, _ = on_request(space, Task("test", setting, work, "Testing", long=True), "Run")
        st.text(result)


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.opened.set()


@pytest.fixture
def visit(gate, monkeypatch):
    """Has a quick result, and a slow job running."""
    monkeypatch.setattr("streamlit.page_link", lambda *args, **kwargs: None)
    visit = Visit().upload(related())
    visit.app = AppTest.from_function(a_page, args=(gate,), default_timeout=PATIENCE)
    visit.app.session_state[WORKSPACE] = visit.name
    visit.set(setting="quick").press("Run")
    return visit.set(setting="slow").press("Run", wait=False)


def finish(visit, gate):
    job = visit.space.jobs["test"]
    gate.opened.set()
    assert job.wait(PATIENCE)
    return visit.set()


def test_a_running_job_shows_whatever_the_controls_say(visit):
    visit.set(wait=False, setting="quick")
    assert "the quick result" in visit.text
    job = visit.space.jobs["test"]
    visit.press("Cancel")
    assert job.stopping


def test_a_job_that_ends_never_replaces_the_result_being_read(visit, gate):
    visit.set(wait=False, setting="third")
    assert "the quick result" in finish(visit, gate).text
    assert "the slow result" in visit.press("Show it").text
    assert "the quick result" in visit.set(setting="quick").text


def test_a_job_that_the_controls_ask_for_is_shown_when_it_ends(visit, gate):
    assert "made with other settings" in visit.text
    assert "the slow result" in finish(visit, gate).text
    assert "other settings" not in visit.text


def test_a_running_job_shows_on_other_pages_and_tables(visit):
    visit.space.open(Source.of_sample("iris").read())
    visit.open("Data", wait=False)
    assert "mine.csv: Testing" in visit.app.get("progress")[0].proto.text
    visit.press("Return to", wait=False)
    assert visit.space.table.title == "mine.csv"
    assert "Cancel" in visit.text


def test_going_back_to_a_shared_link_stays_in_its_workspace():
    app = AppTest.from_file(ROOT / "app.py", default_timeout=PATIENCE)
    workspaces = []
    for sample in ("iris", "iris", "bupa"):
        app.query_params = {"sample": sample}
        workspaces.append(app.run().session_state[WORKSPACE])
    assert workspaces[0] == workspaces[1] != workspaces[2]
