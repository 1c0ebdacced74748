"""What sets one kind of request apart from another, to a server that takes some and refuses others."""

from itertools import pairwise

# Whether a part carries these depends on its place in the history or on the server, not on its kind.
INCIDENTAL = {"cache_control", "id"}


def kinds_in(requests):
    return {kind for seen in requests if seen.protocol for kind in _kinds(seen)}


def _kinds(seen):
    tools = "tools" if seen.body.get("tools") else "no tools"
    parts = [part for message in seen.history for part in _parts(message)]
    calls = "calls" if any(name.endswith(("tool_use", "call")) for name, _ in parts) else "no calls"
    yield from (f"the field {field}, with {tools} and {calls}" for field in seen.body)
    yield f"{parts[-1][0]} last, with {tools}"
    for tool in seen.body.get("tools") or []:
        yield from (f"{key} in a tool of the type {tool.get('type')}" for key in tool.keys() - INCIDENTAL)
    for name, part in parts:
        yield from (f"{key} in {name}" for key in part.keys() - INCIDENTAL)
        if isinstance(inner := part.get("content", part.get("output")), list):
            yield from (f"{block['type']} inside {name}" for block in inner)
    for (first, _), (second, _) in pairwise(parts):
        # How a reply opens is the model's choice.
        opens_a_reply = _is_the_models(second) and not _is_the_models(first)
        yield f"{'a reply' if opens_a_reply else second} after {first}"


def _is_the_models(name):
    return name.startswith("assistant") or name in ("reasoning", "function_call")


def _parts(message):
    """Each block of a message, with a name such as `user:text`."""
    role, content = message.get("role"), message.get("content")
    if role is None:
        yield message["type"], message
    elif isinstance(content, list):
        yield from ((f"{role}:{block['type']}", block) for block in content)
    else:
        yield f"{role}:{'call' if message.get('tool_calls') else 'string'}", message
