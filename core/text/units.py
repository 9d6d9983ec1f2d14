"""Units of measure, and how they convert."""

import re

# For each dimension: a unit's size in the first unit, and the ways to write it.
_UNITS: dict[str, dict[float, str]] = {
    "share": {1: "%|percent|per cent|pct"},
    "points": {1: "percentage point|pp", 0.01: "basis point"},
    "length": {
        1: "m|metre|meter", 1e3: "km|kilometre|kilometer", 1e-2: "cm|centimetre|centimeter",
        1e-3: "mm|millimetre|millimeter", 1e-6: "µm|μm|micrometre|micrometer|micron",
        1e-9: "nm|nanometre|nanometer", 1609.344: "mi|mile",
        0.3048: "ft|foot|feet", 0.0254: "inch|inches", 0.9144: "yd|yard",
    },
    "area": {
        1: "m2|m²|square metre|square meter", 1e4: "ha|hectare", 4046.856: "acre",
        1e6: "km2|km²|sq km|square kilometre|square kilometer", 2589988.11: "sq mi|square mile",
        0.092903: "sq ft|square foot|square feet",
    },
    "volume": {
        1: "litre|liter", 1e-3: "ml|millilitre|milliliter", 1e-6: "µl|μl|microlitre|microliter",
        3.785412: "gallon",
    },
    "mass": {
        1: "g|gram", 1e3: "kg|kilogram|kilo", 1e-3: "mg|milligram", 1e6: "tonne|ton",
        1e-6: "µg|μg|mcg|microgram", 1e-9: "ng|nanogram", 453.59237: "lb", 28.349523: "oz|ounce",
    },
    "time": {
        1: "sec|second", 1e-3: "ms|millisecond", 1e-6: "µs|μs|microsecond",
        60: "min|minute", 3600: "h|hr|hour",
        86400: "day", 604800: "week", 2629800: "month", 31557600: "yr|year", 315576000: "decade",
        3155760000: "century|centuries",
    },
    "speed": {
        1: "km/h|kph|kilometres per hour|kilometers per hour", 1.609344: "mph|miles per hour",
    },
    "data": {
        1: "byte", 1e3: "kb|kilobyte", 1e6: "mb|megabyte", 1e9: "gb|gigabyte", 1e12: "tb|terabyte",
    },
    "power": {1: "watt", 1e3: "kw|kilowatt", 1e6: "mw|megawatt", 1e9: "gw|gigawatt"},
    "energy": {1: "kwh|kilowatt hour", 1e3: "mwh|megawatt hour", 1e6: "gwh|gigawatt hour"},
    "celsius": {1: "°c|° c|degrees celsius|degrees c"},
    "fahrenheit": {1: "°f|° f|degrees fahrenheit|degrees f"},
    "dollars": {1: "$|us$|usd|dollar|us dollar", 0.01: "cent"},
    "euros": {1: "€|eur|euro"},
    "sterling": {1: "£|gbp|pounds sterling"},
    "yen": {1: "¥|jpy|yen"},
}  # fmt: skip
_BY_NAME = {
    name: (dimension, float(size))
    for dimension, units in _UNITS.items()
    for size, names in units.items()
    for name in names.split("|")
}
CURRENCIES = ("dollars", "euros", "sterling", "yen")
CURRENCY = r"US\$|[$€£¥]|\b(?:USD|EUR|GBP|JPY)"
UNIT = "|".join(
    "[ -]".join(map(re.escape, name.split()))
    + ("s?" if len(name) > 1 and name[-1].isalpha() else "")
    for name in sorted(_BY_NAME, key=len, reverse=True)
)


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
    name = name.lower()
    return _BY_NAME.get(name) or _BY_NAME.get(name.removesuffix("s"), ("", 1.0))
