"""Evaluation: how far to trust Sourcebook on a library, and which settings to change."""

from core.ui.evaluation.cases import cases_view
from core.ui.evaluation.history import history_view
from core.ui.evaluation.parts import tabs
from core.ui.evaluation.results import results_view
from core.ui.evaluation.starting import new_run_view
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading

user = require_user()

page_heading("Evaluation", "See how far to trust the answers, and which settings to change.")
views = {"results": results_view, "new": new_run_view, "cases": cases_view, "history": history_view}
views[tabs()](user)
