"""Units of measure, and how they convert."""

import re
from collections.abc import Iterable

# For each dimension: a unit's size in the first unit, and its names, which may have any case.
_UNITS: dict[str, dict[float, str]] = {
    "share": {
        1: "%|percent|per cent|pct|prozent|por ciento|pour cent|per cento|por cento|procent",
    },
    "points": {
        1: "percentage point|pp|prozentpunkt|puntos porcentuales|points de pourcentage|个百分点",
        0.01: "basis point|basispunkt",
    },
    "length": {
        1: "metre|meter|metro|mètre|米", 1e-2: "centimetre|centimeter|zentimeter|厘米",
        1e3: "kilometre|kilometer|kilómetro|kilomètre|千米|公里",
        1e-3: "millimetre|millimeter|毫米", 1e-6: "micrometre|micrometer|micron",
        1e-9: "nanometre|nanometer", 1609.344: "mi|mile|meile|milla|英里",
        0.3048: "ft|foot|feet|fuß|英尺", 0.0254: "inch|inches", 0.9144: "yd|yard",
    },
    "area": {
        1: "m2|m²|square metre|square meter|quadratmeter|metros cuadrados|平方米",
        1e4: "ha|hectare|hektar|hectárea|公顷", 4046.856: "acre",
        1e6: "km2|km²|sq km|square kilometre|square kilometer|quadratkilometer"
             "|kilómetros cuadrados|平方公里|平方千米",
        2589988.11: "sq mi|square mile|quadratmeile|millas cuadradas|平方英里",
        0.092903: "sq ft|square foot|square feet",
    },
    "volume": {
        1: "litre|liter|litro", 1e-3: "millilitre|milliliter|毫升", 1e-6: "microlitre|microliter",
        3.785412: "gallon", 1e3: "m³|cubic metre|cubic meter|kubikmeter|立方米",
    },
    "mass": {
        1: "gram|gramm|克", 1e3: "kilogram|kilogramm|kilo|kgs|千克|公斤", 1e-3: "milligram|毫克",
        1e6: "tonne|ton|metric ton|tonelada|吨", 1e-6: "mcg|microgram", 1e-9: "nanogram",
        453.59237: "lb", 28.349523: "oz|ounce",
    },
    "time": {
        1: "sec|second|sekunde|秒", 1e-3: "millisecond", 1e-6: "microsecond",
        60: "min|minute|minuto|分钟", 3600: "hr|hour|stunde|hora|heure|小时",
        86400: "day|tage|día|jour|天", 604800: "week|woche|semana|semaine",
        2629800: "month|monat|meses|mois|个月", 31557600: "yr|year|jahr|año|ans",
        315576000: "decade", 3155760000: "century|centuries",
    },
    "speed": {
        1: "km/h|kph|kilometres per hour|kilometers per hour", 1.609344: "mph|miles per hour",
    },
    "data": {1: "byte", 1e3: "kilobyte", 1e6: "megabyte", 1e9: "gigabyte", 1e12: "terabyte"},
    "power": {
        1: "watt", 1e-3: "milliwatt", 1e3: "kilowatt|千瓦", 1e6: "megawatt|兆瓦", 1e9: "gigawatt",
    },
    "energy": {
        1: "kilowatt hour|kilowattstunde|千瓦时", 1e3: "megawatt hour|megawattstunde",
        1e6: "gigawatt hour|gigawattstunde", 1e9: "terawatt hour|terawattstunde",
    },
    "voltage": {1: "volt", 1e-3: "millivolt", 1e3: "kilovolt|千伏"},
    "frequency": {1: "hertz", 1e3: "kilohertz|千赫", 1e6: "megahertz", 1e9: "gigahertz"},
    "calories": {1: "kcal|kilocalorie|千卡"},
    "celsius": {1: "°c|° c|℃|degrees celsius|degrees c|grad celsius"},
    "fahrenheit": {1: "°f|° f|degrees fahrenheit|degrees f"},
    "dollars": {1: "$|us$|usd|dollar|us dollar|dólar|dólares|美元", 0.01: "cent"},
    "euros": {1: "€|eur|euro|欧元"},
    "sterling": {1: "£|gbp|pounds sterling|英镑"},
    "yen": {1: "¥|jpy|yen|円|日元"},
    "yuan": {1: "cny|rmb|yuan|元"},
    "francs": {1: "chf|swiss franc|franken"},
    "rupees": {1: "₹|inr|rupee"},
}  # fmt: skip
_PREFIXES = {
    "n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12,
}  # fmt: skip
# A symbol's dimension, size and prefixes, where "-" is none. Case tells mW from MW. A case that is
# neither's, as in "mw", goes to the one that is listed first.
_SYMBOLS = {
    "m": ("length", 1, "-nµμmckM"), "g": ("mass", 1, "-nµμmkM"), "s": ("time", 1, "nµμm"),
    "h": ("time", 3600, "-"), "l": ("volume", 1, "µμm"), "L": ("volume", 1, "-µμm"),
    "W": ("power", 1, "-kMGTmµμ"), "Wh": ("energy", 1e-3, "-kMGTm"),
    "J": ("energy", 1 / 3.6e6, "kMGTm"), "V": ("voltage", 1, "-kmM"),
    "Hz": ("frequency", 1, "-kMGTm"), "Pa": ("pressure", 1, "kMGm"),
    "B": ("data", 1, "kMGT"), "bit": ("data", 1 / 8, "kMGT"), "b": ("data", 1 / 8, "MG"),
    "M": ("molarity", 1, "nµμm"),
}  # fmt: skip
_BY_SYMBOL = {
    prefix.strip("-") + symbol: (dimension, size * _PREFIXES.get(prefix, 1.0))
    for symbol, (dimension, size, prefixes) in _SYMBOLS.items()
    for prefix in prefixes
}
_BY_SYMBOL |= {
    written: unit
    for symbol, unit in reversed(_BY_SYMBOL.items())
    for written in (symbol.lower(), symbol.upper(), symbol.capitalize())
    # Millions, newton metres, a title, a company and a state.
    if len(symbol) > 1 and written not in (*_BY_SYMBOL, "MM", "Nm", "Ms", "MS", "GM", "NM")
}
_BY_NAME = {
    name: (dimension, float(size))
    for dimension, units in _UNITS.items()
    for size, names in units.items()
    for name in names.split("|")
}
_GERMAN = "prozentpunkt basispunkt meter kilometer meile tonne minute stunde tage woche monat jahr"
_BY_NAME |= {
    name + ending: _BY_NAME[name]
    for name in f"{_GERMAN} quadratmeter quadratkilometer quadratmeile kilowattstunde".split()
    for ending in (("n",) if name.endswith(("e", "er")) else ("e", "en"))
}
CURRENCIES = ("dollars", "euros", "sterling", "yen", "yuan", "francs", "rupees")
CURRENCY = r"US\$|[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CNY|RMB|CHF|INR)"


def _any_of(names: Iterable[str], *, plurals: bool) -> str:
    """Longest first, and grouped by first letter, since this is tried after every number."""
    rests: dict[str, list[str]] = {}
    for name in sorted(names, key=len, reverse=True):
        rest = r"[\s-]".join(map(re.escape, name[1:].split(" ")))
        has_plural = plurals and len(name) > 1 and name[-1].isalpha()
        rests.setdefault(name[0], []).append(rest + "s?" * has_plural)
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())


UNIT = f"{_any_of(_BY_NAME, plurals=True)}|(?-i:{_any_of(_BY_SYMBOL, plurals=False)})"
_IN_HEADER = re.compile(rf"(?:[(\[](?:in )?|, | in |_)({UNIT})(?:[)\]]|$|(?<=g)/)", re.IGNORECASE)


def measure_in(header: str) -> tuple[str, float] | None:
    """The unit of a column such as "Dose (µg)". Shares and money are left to the stated scale."""
    found = _IN_HEADER.search(header)
    # These two are as often millions.
    if not found or found[1].lower() in ("m", "mm"):
        return None
    kind, size = unit_named(found[1].replace("-", " "))
    return None if kind in ("", "share", "points", *CURRENCIES) else (kind, size)


def unit_named(name: str) -> tuple[str, float]:
    """The dimension and size of a unit; ("", 1) for a plain number."""
    if name in _BY_SYMBOL:
        return _BY_SYMBOL[name]
    name = " ".join(name.lower().split())
    return _BY_NAME.get(name) or _BY_NAME.get(name.removesuffix("s"), ("", 1.0))
