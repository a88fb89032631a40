"""JSON Schema for the API's shapes, gathered as an OpenAPI document's components."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import msgspec
from msgspec import inspect

from ...core.shapes import Reply

Json: TypeAlias = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"


class Schemas:
    def __init__(self) -> None:
        self._shapes: list[Any] = []

    def of(self, shape: Any) -> Json:
        self._shapes.append(shape)
        (schema,), _ = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        return schema

    def components(self) -> Json:
        """Every struct that `of` has referred to."""
        _, components = msgspec.json.schema_components(self._shapes, ref_template=_REFERENCE)
        for reply in descendants(Reply):
            if reply.__name__ in components:
                _narrow_schema(reply, components[reply.__name__])
        return dict(sorted(components.items()))


def fields_of(shape: type[msgspec.Struct]) -> Json:
    """A struct's own schema, in place of a reference to it."""
    _, components = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
    return dict(components[shape.__name__])


def without_null(schema: Json) -> Json:
    """A query string has no null: an optional parameter is simply left out."""
    schema = {key: value for key, value in schema.items() if value is not None}
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        del schema["anyOf"]
        return {**options[0], **schema}
    return schema


def descendants(base: type[Any]) -> Iterator[type[Any]]:
    for child in base.__subclasses__():
        yield child
        yield from descendants(child)


def _narrow_schema(reply: type[Reply], schema: Json) -> None:
    """msgspec describes what it would accept. What Relay says is narrower."""
    shape = inspect.type_info(reply)
    for field in shape.fields if isinstance(shape, inspect.StructType) else ():
        described = schema["properties"][field.encode_name]
        if _is_time(field.type):
            for option in described.get("anyOf", [described]):
                if option["type"] == "string":
                    option["format"] = "date-time"
        # A default spares Relay's code from naming a field. The caller gets it all the same.
        if "default" in described and not reply.__struct_config__.omit_defaults:
            del described["default"]
            schema["required"].append(field.encode_name)


def _is_time(type_: inspect.Type) -> bool:
    if isinstance(type_, inspect.Metadata):
        return _is_time(type_.type)
    if isinstance(type_, inspect.UnionType):
        return any(map(_is_time, type_.types))
    return isinstance(type_, inspect.DateTimeType)
