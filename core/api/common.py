"""What routes share: the app, the acting user, and a way to wait."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import anyio.to_thread
from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from core.app import App
from core.types import User

T = TypeVar("T")


class Body(BaseModel):
    """Takes `threadId` or `thread_id`."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


async def _app(request: Request) -> App:
    app: App = request.app.state.sourcebook
    return app


async def _user(request: Request) -> User:
    """Set by the guard, so a route that it does not cover fails rather than opens."""
    user: User = request.state.user
    return user


Sourcebook = Annotated[App, Depends(_app)]
Caller = Annotated[User, Depends(_user)]


async def wait_for(slow: Callable[[], T]) -> T:
    """Wait for a job on a thread outside the pool's quota, which short requests need."""
    return await anyio.to_thread.run_sync(
        slow, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
    )
