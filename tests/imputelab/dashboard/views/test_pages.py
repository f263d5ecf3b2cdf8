import pytest

from imputelab.dashboard.frame import PAGES
from tests.imputelab.dashboard.visiting import Visit


@pytest.mark.parametrize("page", PAGES)
def test_no_page_opens_empty(page):
    visit = Visit("iris").open(page)
    assert not visit.app.error
    assert visit.app.main.get("markdown") or visit.app.main.get("caption")
