"""How the claim check works, and how often it is wrong."""

from core.ui.guide import render_guide
from core.ui.session import require_user
from core.ui.widgets import show

require_user()
show(render_guide("claim-check.md"))
