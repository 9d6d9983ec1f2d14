"""JSON Schemas in the narrow form that every provider takes."""

import re
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

# The other limits are left to validation: a decoder held to maxLength stops in mid-word.
_ENFORCED = {"type", "description", "enum", "minimum", "maximum"}
_COUNTS = {"minItems", "maxItems"}


class _Inexpressible(Exception):
    pass


def plain_schema(shape: type[BaseModel]) -> Schema:
    """Without titles, and with references written out unless the shape contains itself."""
    whole = shape.model_json_schema()
    definitions = whole.get("$defs", {})

    def written_out(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [written_out(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        if name := node.get("$ref", "").rpartition("/")[2]:
            if name in within:
                raise _Inexpressible
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return written_out(definitions[name] | beside, (*within, name))
        plain = {}
        for key, value in node.items():
            if key == "properties":
                plain[key] = {field: written_out(part, within) for field, part in value.items()}
            elif key not in ("title", "$defs", "discriminator"):
                plain[key] = value if key == "default" else written_out(value, within)
        return plain

    try:
        schema: Schema = written_out(whole, ())
    except _Inexpressible:
        return whole
    return schema


def strict_schema(shape: type[BaseModel], *, counts: bool = True) -> Schema | None:
    """As OpenAI's strict mode wants it: closed objects, with every field required.

    None if that would change its meaning, as for a dict, a tuple, Any or a recursive shape.
    Without `counts`, the lengths of lists are left out.
    """
    schema = plain_schema(shape)
    try:
        kept = _ENFORCED | _COUNTS if counts else _ENFORCED
        return _closed(schema, kept) if schema.get("type") == "object" else None
    except _Inexpressible:
        return None


def schema_option(name: str, schema: Schema, *, strict: bool = True) -> dict[str, Any]:
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
    described = {"name": name, "schema": schema, "strict": strict}
    return {"response_format": {"type": "json_schema", "json_schema": described}}


def object_of(properties: dict[str, Schema]) -> Schema:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | closed


def _closed(node: Schema, kept: set[str]) -> Schema:
    strict = {key: value for key, value in node.items() if key in kept}
    if "const" in node:
        strict["enum"] = [node["const"]]
    if options := node.get("anyOf") or node.get("oneOf"):
        return strict | {"anyOf": [_closed(option, kept) for option in options]}
    if "type" not in node or "prefixItems" in node:
        raise _Inexpressible
    if node["type"] == "array":
        return strict | {"items": _closed(node.get("items", {}), kept)}
    if node["type"] == "object":
        if "properties" not in node or node.get("additionalProperties"):
            raise _Inexpressible
        fields = {name: _closed(field, kept) for name, field in node["properties"].items()}
        return strict | object_of(fields)
    return strict
