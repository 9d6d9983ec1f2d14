"""Usage."""

from core.ui.session import require_user

user = require_user()
