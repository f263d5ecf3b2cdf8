from streamlit.testing.v1 import AppTest


def some_notes():
    from imputelab.dashboard.widgets.text import notes

    for count in range(5):
        notes(["A note."] * count, shown=2)


def test_a_single_further_note_is_shown_and_not_counted():
    app = AppTest.from_function(some_notes).run()
    assert len(app.caption) == 0 + 1 + 2 + 3 + 2
    assert [fold.label for fold in app.expander] == ["2 more notes"]
