"""What is connected, and changing it without a restart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from core.app.accounts import require_owner
from core.app.setup.checks import Checks, Connection
from core.app.setup.fields import (
    FIELDS,
    GROUP_OF,
    Change,
    SettingField,
    name_in_environment,
    plan_change,
)
from core.config import USUAL_KEY_NAMES, without_login
from core.errors import BadInput, BadSettings, NotFound
from core.store import saved_settings
from core.types import User

if TYPE_CHECKING:
    from core.jobs.context import Context

__all__ = ["Connection", "SettingField", "Setup"]


def _require_owner(user: User) -> None:
    require_owner(user, "see or change settings")


class Setup:
    def __init__(self, core: Context) -> None:
        self._core = core

    def status(self, user: User) -> list[Connection]:
        """The main parts as configured. Nothing is called."""
        checks = Checks(self._core.db, self._core.settings(), user, call=False)
        if not user.is_owner:
            # The rest, and the advice, are about a server and settings that are not theirs.
            return [replace(part, advice="") for part in (checks.model(), checks.search())]
        return [
            checks.model(),
            checks.search(),
            checks.database(),
            checks.checker(),
            checks.reader(),
        ]

    def doctor(self, user: User) -> list[Connection]:
        """Every part, really called."""
        _require_owner(user)
        checks = Checks(self._core.db, self._core.settings(), user, call=True)
        return [
            checks.model(),
            checks.search(),
            checks.database(),
            checks.storage(),
            checks.local_models(),
            checks.checker(),
            checks.reader(),
        ]

    def fields(self, user: User) -> list[SettingField]:
        _require_owner(user)
        environment, saved = self._core.environment, self._saved()
        fields = []
        for field in FIELDS:
            given = name_in_environment(field.name, environment)
            value = environment[given] if given else saved.get(field.name, "")
            shown = "" if field.secret else value.lower() if field.choices else value
            shown = without_login(shown)
            if field.switch:
                shown = str(getattr(self._core.settings(), field.name.lower())).lower()
            fields.append(
                replace(field, value=shown, is_set=bool(value), from_environment=bool(given))
            )
        return fields

    def test(self, user: User, group: str, values: Mapping[str, str]) -> Connection:
        """Call the model, search provider or checker as `values` would set it up. Saves nothing."""
        _require_owner(user)
        if group not in GROUP_OF.values():
            raise BadInput(f"There is no group of settings named {group!r}.")
        try:
            settings = self._plan(values).settings
        except (BadInput, BadSettings) as error:
            return Connection(group, False, str(error))
        checks = Checks(self._core.db, settings, user, call=True)
        parts = {"model": checks.model, "search": checks.search, "check": checks.checker}
        return (parts | {"profile": checks.profile})[group]()

    def save(self, user: User, values: Mapping[str, str]) -> None:
        """Save all of `values` or none. "" clears a setting; one left out keeps its value.

        A key that is left out is forgotten when its provider or address changes.
        """
        _require_owner(user)
        change = self._plan(values)
        saved_settings.save(self._core.db, user.id, change.values, change.saved_for)
        self._core.forget_settings()

    def found_keys(self, user: User) -> list[str]:
        """While no provider is set, those whose usual key is in the environment."""
        environment = self._core.environment
        # These two would override the found key, or send it elsewhere.
        overridden = "LLM_API_KEY" in environment or "LLM_BASE_URL" in environment
        if not user.is_owner or overridden or self._core.settings().llm_provider:
            return []
        return [provider for provider, name in USUAL_KEY_NAMES.items() if name in environment]

    def use_found_key(self, user: User, provider: str) -> None:
        _require_owner(user)
        if provider not in self.found_keys(user):
            raise NotFound(f"The environment holds no unused key for {provider}.")
        self.save(user, {"LLM_PROVIDER": provider})

    def _saved(self) -> dict[str, str]:
        return saved_settings.load(self._core.db, self._core.environment)

    def _plan(self, values: Mapping[str, str]) -> Change:
        return plan_change(self._saved(), self._core.environment, values)
