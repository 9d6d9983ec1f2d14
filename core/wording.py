"""Phrases that pages, commands and reports word alike."""

STOPPED_EARLY = "The search stopped at a cap, so the report rests on what was found by then."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """A small amount keeps enough digits not to read as nothing."""
    if 0 < amount < 0.0001:
        return "under $0.0001"
    whole_cents = round(amount, 2) == round(amount, 4)
    return f"${amount:,.2f}" if amount >= 1 or whole_cents else f"${amount:.4f}"


def tokens_and_cost(tokens: int, usd: float | None) -> tuple[str, str]:
    return counted(tokens, "token"), "cost unknown" if usd is None else dollars(usd)
