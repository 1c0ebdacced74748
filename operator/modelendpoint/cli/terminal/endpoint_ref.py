"""An endpoint as it is named on the command line: `rits`, `platform/rits`, or either of them after `mep/`."""

from typing import NamedTuple, Self

from modelendpoint.cli.terminal.errors import Failure
from modelendpoint.cli.terminal.options import Access, namespace_name

# kubectl takes and prints these before a name.
_KIND_PREFIXES = ("mep", "meps", "modelendpoint", "modelendpoints", "modelendpoint.modelendpoint.dev")


class EndpointRef(NamedTuple):
    namespace: str | None
    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        prefix, slash, rest = text.partition("/")
        namespace, slash, name = (rest if slash and prefix.lower() in _KIND_PREFIXES else text).rpartition("/")
        try:
            return cls(namespace_name(namespace) if slash else None, name)
        except ValueError as error:
            raise Failure(f"{text} is not NAMESPACE/NAME: {error}.") from None

    @classmethod
    def resolve(cls, text: str, access: Access) -> Self:
        """Like `parse`, but --namespace applies to a plain name, and must not contradict a namespace in the text."""
        ref = cls.parse(text)
        if ref.namespace and access.namespace not in (None, ref.namespace):
            raise Failure(
                f"{text} is in namespace {ref.namespace}, but --namespace is {access.namespace}. Remove one of them."
            )
        return ref._replace(namespace=ref.namespace or access.namespace)

    def matches(self, namespace: str | None, name: str) -> bool:
        """A manifest without a namespace matches every namespace, since it may be applied to any."""
        return name == self.name and (not self.namespace or namespace in (None, self.namespace))

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name
