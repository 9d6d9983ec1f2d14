"""DuckDuckGo, with no key.

This uses ddgs's DuckDuckGo engine alone. Its front door, `DDGS.text`, reports a rate limit as
"no results", and asks other search engines when the one named is unavailable.
"""

import math
import os
from typing import Any

from core.config import Settings
from core.errors import SearchFailed
from core.types import WebFilters
from core.web.provider import Found, Result

# 202 comes with a puzzle for humans in place of the results.
_THROTTLED = (202, 403, 418, 429)


def search(settings: Settings, query: str, filters: WebFilters) -> Found:
    from ddgs.engines.duckduckgo import Duckduckgo
    from ddgs.exceptions import DDGSException, TimeoutException

    class Engine(Duckduckgo):
        def request(self, *args: Any, **kwargs: Any) -> str:
            response = self.http_client.request(*args, **kwargs)
            if response.status_code in _THROTTLED:
                raise SearchFailed("DuckDuckGo is over its quota or rate limit. Try again later.")
            if response.status_code != 200:
                raise SearchFailed(f"DuckDuckGo failed with HTTP {response.status_code}.")
            return str(response.text).strip()

    engine = Engine(os.environ.get("DDGS_PROXY"), timeout=math.ceil(settings.search_timeout))
    try:
        found = engine.search(
            query, region="wt-wt", timelimit=filters.recency[0] if filters.recency else None
        )
    except TimeoutException:
        raise TimeoutError from None
    except DDGSException:
        raise SearchFailed("DuckDuckGo could not be reached.") from None
    return Found([Result(item.href, item.title, item.body) for item in found or []])
