"""TOML that would cost tomllib gigabytes is refused before it is parsed, and valid TOML is not."""

import tomllib

import pytest

from modelendpoint.cli.files.toml import parse_toml
from tests.cli.running import run, write

DOTS = "a." * 60_000 + "a"
TOO_COSTLY = {
    "a key": (f"{DOTS} = 1", "100 levels"),
    "a key without a value": (DOTS, "100 levels"),
    "a table header": (f"[{DOTS}]", "100 levels"),
    "an array of tables": (f"[[{DOTS}]]", "100 levels"),
    "an inline table": (f"x = [{{{DOTS} = 1}}]", "100 levels"),
    "quoted parts": ('"#\\"" . \'\\\'\t.' * 30_000 + '"" = 1', "100 levels"),
    "a key after a string that ends in quotes": (f'x = {{y = """a\\"""""", {DOTS} = 1}}', "100 levels"),
    "keys in nested tables": ("x = " + f"{{{DOTS[:179]} = " * 50 + "1" + "}" * 50, "100 levels"),
    "many long keys": ("".join(f"k{number}.{DOTS[:179]} = 1\n" for number in range(1000)), "50,000 keys and values"),
    "many empty tables": (f"x = [{'{},' * 60_000}]", "50,000 keys and values"),
    "a long number": (f"x = {'1' * 5000}", "not valid TOML"),
}


@pytest.mark.parametrize("case", TOO_COSTLY)
def test_it_is_refused_with_its_cause(case):
    text, cause = TOO_COSTLY[case]
    assert cause in run("import -f", write("config.toml", f'model = "m"\n{text}\n'), exits=1).stderr


@pytest.mark.parametrize(
    "template",
    [
        "# it's @",
        'x = "\\" @ \\\\" # "@',
        "x = '@\\' # '@",
        'x = """\n@ = 1\n"" \\""" "\\\n@"""""',
        "x = '''\n[@]\n'' ' @\\''''",
        '["@"]',
        f"x = [{'1.5, ' * 1000}]",
    ],
    ids=range(7),
)
def test_dots_in_strings_and_comments_do_not_count(template):
    text = template.replace("@", DOTS) + "\nlast = 1\n"
    root = parse_toml(text)
    assert root.value == tomllib.loads(text)
    assert (root if "last" in root.value else root.child(DOTS)).child("last").line == text.count("\n")
