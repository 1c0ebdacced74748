"""Valid specs, full of the text that something on the way would like to expand."""

from hypothesis import strategies as st

from modelendpoint.api.harnesses import CAPABILITIES, DEFAULT_HARNESS
from modelendpoint.api.rules import variable_suffix
from modelendpoint.api.spec import Spec

TRAPS = [
    "$",
    "$$",
    "$(SH_MODEL)",
    "${SH_MODEL}",
    "$(",
    "${",
    "}",
    ")",
    '"',
    "'",
    "\\",
    ": ",
    "é",
    "a",
    "{{x}}",
    "{env:A}",
]
text = st.lists(st.sampled_from(TRAPS), max_size=5).map(lambda parts: "".join(parts).strip())
refs = st.fixed_dictionaries({"name": st.sampled_from(["one", "two"]), "key": st.sampled_from(["a", "b"])})
from_secret = refs.map(lambda ref: {"secretKeyRef": ref})
header_names = st.sampled_from(["X-Team", "x_$$", "PATH", "Node.Options", "9", "it's"])


@st.composite
def specs(draw, harness=DEFAULT_HARNESS):
    protocol = draw(st.sampled_from(CAPABILITIES[harness].protocols))
    mode = draw(st.sampled_from(["bearer", "custom-header", "none"]))
    literal = text.map(lambda value: {"value": value})
    names = draw(st.lists(header_names, unique_by=variable_suffix, max_size=4))
    headers = {name: draw(literal if mode == "none" else literal | from_secret) for name in names}
    if mode == "custom-header":
        headers[draw(st.sampled_from(["RITS_API_KEY", "X-Api-Key", "authorization"]))] = draw(from_secret)
    window = draw(st.integers(2, 10**6))
    extra = st.dictionaries(text, text | st.none() | st.lists(st.integers(), max_size=2), max_size=2)
    return Spec.model_validate(
        {
            "harness": harness,
            "protocol": protocol,
            "baseURL": "https://llm.example.com" + draw(st.sampled_from(["", "/a$$b", "/$(SH_MODEL)/x"])),
            "model": draw(text) or "m",
            "auth": {"mode": mode} | (draw(from_secret) if mode == "bearer" else {}),
            "headers": headers,
            "limits": {"contextWindow": window, "maxTokens": draw(st.integers(1, window - 1))},
            "extraBody": draw(extra) if protocol in CAPABILITIES[harness].extra_body else None,
            "tls": draw(st.none() | refs.map(lambda ref: {"caBundle": {"configMapKeyRef": ref}})),
        }
    )
