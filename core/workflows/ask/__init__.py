"""Ask: one question, and its cited answer."""

from core.prompts import prompt_in

prompt = prompt_in(__file__)
