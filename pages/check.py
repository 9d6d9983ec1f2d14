"""Check: any text against the sources that come with it."""

from core.ui.check.form import check_form, check_outcome, current_check
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading

user = require_user()

page_heading("Check", "Paste a text with its sources, and see which of its claims they support.")
run = current_check(user)
check_form(user, run)
check_outcome(run)
