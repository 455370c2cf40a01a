"""The two kinds of stored record: what a user sets, and what the product learns or measures."""

import msgspec


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Options that a user may set in a recipe. A misspelt name is refused."""


class Record(msgspec.Struct, frozen=True, eq=False, dict=True):
    """A stored result of training or measurement. What is derived from its fields goes in a `cached_property`."""
