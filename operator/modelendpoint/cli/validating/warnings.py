"""What is valid in a spec, and most likely a mistake."""

from collections.abc import Iterator

from modelendpoint.api.credentials import LITERAL_WARNING, is_credential
from modelendpoint.api.names import FEATURES_ANNOTATION, is_copy_name
from modelendpoint.api.spec import Spec
from modelendpoint.harness.registry import HARNESSES
from modelendpoint.harness.render import needed_features, render

_COPY = "this names a pinned copy, which the operator refuses as a source: name the Secret that it came from"


def warnings_about(spec: Spec) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each with its field's path."""
    for name, header in spec.headers.items():
        if header.value is not None and is_credential(name):
            yield ("spec", "headers", name), f"this {LITERAL_WARNING}"
        if header.secret_key_ref and is_copy_name(header.secret_key_ref.name):
            yield ("spec", "headers", name), _COPY
    if spec.auth.secret_key_ref and is_copy_name(spec.auth.secret_key_ref.name):
        yield ("spec", "auth"), _COPY
    found = (each for name, route in spec.by_harness().items() for each in HARNESSES[name].warnings(route))
    for field, text in dict.fromkeys(found):
        yield ("spec", *field.split(".")), text


def lacking_features(spec: Spec) -> Iterator[tuple[tuple[str, ...], str]]:
    """For an endpoint whose workloads are not at hand. Where they are, each one's annotation settles it."""
    for feature in (it for route in spec.by_harness().values() for it in needed_features(render(route))):
        fix = f"a workload gets this endpoint only if its build has that, and says so in {FEATURES_ANNOTATION}"
        yield ("spec", feature.field), f"the stock harness lacks {feature.name}: {fix}"


def warning_lines(spec: Spec) -> list[str]:
    """For a manifest that no file holds yet."""
    return [f"Warning: {'.'.join(path)}: {text}." for path, text in (*warnings_about(spec), *lacking_features(spec))]
