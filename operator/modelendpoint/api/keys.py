"""The part of the status that says which hosts may get which values of the endpoint's Secrets."""

from datetime import datetime

from pydantic import Field

from modelendpoint.api.base import Model


class SecretValue(Model):
    source: str
    """Where it was read, as `Secret NAME/KEY`."""
    digest: str
    """A keyed digest of the value."""
    withheld_from: list[str] = Field(default_factory=list)
    """The hosts that the endpoint had left when this value appeared."""


class OpenEdit(Model):
    """Changes to the host and the Secrets that arrive close together, and so count as one."""

    until: datetime
    """When it ends, unless another change arrives. No new revision is sniffed before."""
    values: list[str] = Field(default_factory=list)
    """The digests of the values that appeared in it."""
    left: list[str] = Field(default_factory=list)
    """The hosts that the endpoint left in it."""


class KeyLedger(Model):
    key_id: str
    """A digest of the revision key under which the values' digests were made."""
    host: str
    """The host and port of `spec.baseURL`."""
    left: list[str] = Field(default_factory=list)
    """The hosts that the endpoint has left at some time, oldest first."""
    current: dict[str, str] = Field(default_factory=dict)
    """The digest of the value that each source holds now."""
    values: list[SecretValue] = Field(default_factory=list)
    """The values that have been seen, oldest first."""
    edit: OpenEdit | None = None
    """Present for a few seconds after the host or a value changes."""
