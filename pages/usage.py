"""Usage: what model calls have cost, and how today stands against the budgets."""

from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading
from core.ui.usage.budgets import budgets_view
from core.ui.usage.figures import usage_view

user = require_user()

whose = "everyone's" if user.is_owner else "your"
page_heading("Usage", f"What {whose} model calls have used. Days run from midnight UTC.")
budgets_view(user)
usage_view(user)
