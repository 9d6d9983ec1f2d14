import re

from core.config import ROOT, SETTING_NAMES, Settings, parse_settings

EXAMPLES = re.findall(r"^#([A-Z_]+)=(.*)$", (ROOT / ".env.example").read_text("utf-8"), re.M)


def test_each_setting_is_listed_once():
    assert sorted(name for name, _ in EXAMPLES) == sorted(SETTING_NAMES)


def test_the_values_shown_are_the_defaults():
    shown = parse_settings({name: value for name, value in EXAMPLES if value})
    assert shown.model_dump() == Settings().model_dump()
