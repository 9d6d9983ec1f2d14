"""How the claim check works, and how often it is wrong."""

from core.ui.check.guide import render_guide
from core.ui.shell.session import require_user
from core.ui.shell.widgets import show

require_user()
show(render_guide("claim-check.md"))
