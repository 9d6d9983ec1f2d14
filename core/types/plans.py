"""The rules of a research plan that the workflow and its page share."""

import re

MOST_SUB_QUESTIONS = 10
# Stands for the answer to an earlier sub-question, counted from 1.
EARLIER_ANSWER = re.compile(r"\(answer (\d{1,2})\)", re.IGNORECASE)
