"""Searches an xAI collection. This is the only request made to it, so nothing there changes."""

import math
import time
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from core.config import Settings
from core.documents.document import clean
from core.errors import SearchFailed
from core.llm.attempts import wait_before_retry
from core.llm.failures import Failure
from core.types import Hit
from core.workflows.profile.models import XaiAccount, xai_account

_SECONDS = 10
_LONGEST_PASSAGE = 4000


class _Match(BaseModel):
    file_id: str = ""
    chunk_content: str = ""
    score: float | None = None
    fields: dict[str, Any] | None = None


class _Found(BaseModel):
    matches: list[_Match] | None = None


@dataclass(frozen=True)
class XaiCollection:
    account: XaiAccount
    id: str

    def search(self, query: str, k: int) -> list[Hit]:
        return _search(self.account, self.id, query, k)


def chosen_collection(settings: Settings) -> XaiCollection | None:
    """None when the local profile is to be searched."""
    account, wanted = xai_account(settings), settings.xai_profile_collection
    if account is None or wanted is None or settings.use_local_profile_data:
        return None
    return XaiCollection(account, wanted)


def _search(account: XaiAccount, collection_id: str, query: str, k: int) -> list[Hit]:
    body = {
        "query": query,
        "source": {"collection_ids": [collection_id]},
        "retrieval_mode": {"type": "hybrid"},
        "limit": k,
    }
    attempt = 0
    while isinstance(outcome := _request(account, body), Failure):
        attempt += 1
        if (wait := wait_before_retry(outcome, attempt)) is None:
            raise SearchFailed(outcome.message)
        time.sleep(wait)
    matches = [match for match in outcome.matches or [] if clean(match.chunk_content).strip()]
    shares = as_shares([match.score or 0.0 for match in matches])
    hits = [
        Hit(
            text=clean(match.chunk_content).strip()[:_LONGEST_PASSAGE],
            name=clean(str((match.fields or {}).get("title") or match.file_id or "collection")),
            score=share,
            similarity=share,
        )
        for match, share in zip(matches, shares, strict=True)
    ]
    return sorted(hits, key=lambda hit: -hit.score)[:k]


def as_shares(scores: list[float]) -> list[float]:
    """The scale is not documented. Scores outside 0 to 1 are brought into it, in their order."""
    scores = [score if math.isfinite(score) else 0.0 for score in scores]
    highest = max([1.0, *scores])
    return [max(score, 0.0) / highest for score in scores]


def _request(account: XaiAccount, body: dict[str, Any]) -> _Found | Failure:
    try:
        response = httpx.post(
            f"{account.base_url}/documents/search",
            json=body,
            headers={"Authorization": f"Bearer {account.key.get_secret_value()}"},
            timeout=_SECONDS,
        )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        passing = isinstance(error, httpx.TransportError)
        return Failure(f"xAI Collections cannot be reached ({type(error).__name__}).", passing)
    status = response.status_code
    if status != 200:
        passing = status in (408, 429) or status >= 500
        advice = "" if passing else " Check XAI_API_KEY and XAI_PROFILE_COLLECTION."
        asked = response.headers.get("retry-after", "")
        wait = float(asked) if asked.isdecimal() else None
        return Failure(f"xAI Collections answered HTTP {status}.{advice}", passing, wait)
    try:
        return _Found.model_validate_json(response.content)
    except ValidationError:
        return Failure("xAI Collections sent a reply that is not a list of matches.")
