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
    with_labels,
)
from core.config import USUAL_KEY_NAMES, without_login
from core.errors import BadInput, BadSettings, NotFound
from core.llm.providers import LocalModel, local_models
from core.store import saved_settings
from core.types import Estimate, User

if TYPE_CHECKING:
    from core.jobs.context import Context

__all__ = ["Connection", "LocalModel", "SettingField", "Setup"]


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

    def doctor(self, user: User, *, deep: bool = False) -> list[Connection]:
        """Every part, really called. `deep` also uses the providers in each way that jobs do."""
        _require_owner(user)
        checks = Checks(self._core.db, self._core.settings(), user, call=True)
        model = checks.model()
        return [
            *([checks.installation()] if deep else []),
            model,
            *(checks.model_in_use() if deep and model.ok else []),
            (search := checks.search()),
            *([checks.extract()] if deep and search.ok else []),
            checks.database(),
            checks.storage(),
            checks.local_models(),
            checks.checker(),
            checks.reader(),
        ]

    def deep_estimate(self, user: User) -> Estimate:
        _require_owner(user)
        return Checks(self._core.db, self._core.settings(), user, call=False).deep_estimate()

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
        result, given = (parts | {"profile": checks.profile})[group](), self._core.environment
        summary, advice = with_labels(result.summary, given), with_labels(result.advice, given)
        return replace(result, summary=summary, advice=advice)

    def save(self, user: User, values: Mapping[str, str]) -> None:
        """Save all of `values` or none. "" clears a setting; one left out keeps its value.

        Another provider clears the old one's values that are left out. Another address needs its
        key again, or "" for none.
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

    def can_connect_local_model(self, user: User) -> bool:
        """While no provider is set, and the environment leaves the choice to the page."""
        fixed = {"LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY"} & self._core.environment.keys()
        return user.is_owner and not fixed and not self._core.settings().llm_provider

    def find_local_models(self, user: User) -> list[LocalModel]:
        """Asks each of LOCAL_MODEL_URLS. Raises if there is no model, saying what to do."""
        _require_owner(user)
        urls = self._core.settings().local_model_urls
        answers = [local_models(url) for url in urls]
        if found := [model for answer in answers for model in answer or ()]:
            return found
        if [] in answers:
            empty = without_login(urls[answers.index([])])
            raise NotFound(f"The server at {empty} has no chat model. Download one and look again.")
        raise NotFound(
            f"Neither Ollama nor LM Studio answers at {' or '.join(map(without_login, urls))}. "
            "Start its server and look again, or enter another address in Settings."
        )

    def use_local_model(self, user: User, model: LocalModel) -> None:
        values = {name: "" for name, group in GROUP_OF.items() if group == "model"} | {
            "LLM_PROVIDER": model.provider,
            "LLM_BASE_URL": model.base_url,
            "LLM_MODEL": model.name,
        }
        if model.window and "LLM_CONTEXT_WINDOW" not in self._core.environment:
            values["LLM_CONTEXT_WINDOW"] = str(model.window)
        self.save(user, values)

    def _saved(self) -> dict[str, str]:
        return saved_settings.load(self._core.db, self._core.environment)

    def _plan(self, values: Mapping[str, str]) -> Change:
        return plan_change(self._saved(), self._core.environment, values)
