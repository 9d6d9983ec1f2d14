"""Many users ask in the same instant, and the model takes a second to begin."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median
from threading import Barrier

import numpy as np

from core.engine.citations.ledger import as_kept
from core.evals.bench.load.client import Client, Exchange
from core.evals.bench.load.rig import SHARED_LIBRARY, Rig
from core.evals.bench.loopback import Server
from core.evals.bench.run import Figures
from core.types import Answer

_USERS, _ALONE, _ROUNDS = 50, 10, 2


def at_once(rig: Rig) -> Figures:
    users, figures = rig.run.size or _USERS, Figures()
    questions = rig.questions(1 + _ALONE)
    with rig.started(Server, 2) as servers:
        for client in rig.team(len(servers), servers):
            client.ask(questions[0], SHARED_LIBRARY)
        rig.model.seconds_to_first_token = 1.0
        [first] = rig.team(1, servers)
        alone = [first.ask(text, SHARED_LIBRARY) for text in questions[1:]]
        one_user = median(each.first_token or 0 for each in alone)
        figures["one_user_first_token_s"] = one_user
        for name, serving in (("one_server", servers[:1]), ("two_servers", servers)):
            clients = rig.team(users, serving)
            pairs: list[tuple[Client, Exchange]] = []
            for done in range(_ROUNDS):
                rig.run.progress(f"{users} streams, {name.replace('_', ' ')}", done, _ROUNDS)
                pairs += zip(clients, _burst(rig, clients), strict=True)
            found = _summary(pairs)
            waits = [exchange.first_token or exchange.seconds for _, exchange in pairs]
            # The worst round's, so that warm rounds cannot hide a cold one.
            by_round = np.percentile(np.reshape(waits, (_ROUNDS, users)), 95, axis=1)
            found["first_token_p95_s"] = float(by_round.max())
            found["first_token_ratio"] = found["first_token_p95_s"] / one_user
            figures |= {f"{name}_{key}": value for key, value in found.items()}
    rig.model.seconds_to_first_token = 0.0
    return figures


def _burst(rig: Rig, clients: list[Client]) -> list[Exchange]:
    start = Barrier(len(clients))

    def ask(client: Client, question: str) -> Exchange:
        start.wait()
        return client.ask(question, SHARED_LIBRARY)

    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(ask, clients, rig.questions(len(clients))))


def _summary(pairs: list[tuple[Client, Exchange]]) -> Figures:
    exchanges = [exchange for _, exchange in pairs]
    claims = [claim for each in exchanges for claim in each.result.get("claims", [])]
    return {
        "streams": len(pairs),
        "errors": sum(each.failed for each in exchanges),
        "saved_whole": sum(is_saved(client, exchange) for client, exchange in pairs),
        "unchecked_claims": sum(claim["verdict"] == "unchecked" for claim in claims),
        # A model's passages are never reranked.
        "not_reranked": len(pairs),
        "checked_p95_s": float(np.percentile([each.seconds for each in exchanges], 95)),
    }


def is_saved(client: Client, exchange: Exchange) -> bool:
    if exchange.failed:
        return False
    turns = client.call("GET", f"/api/threads/{exchange.result['thread_id']}")["turns"]
    kept = as_kept(Answer(**exchange.result)).model_dump(mode="json")
    parts = ("text", "sources", "claims")
    saved = [[turn["answer"][part] for part in parts] for turn in turns]
    return saved == [[kept[part] for part in parts]]
