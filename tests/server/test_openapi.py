"""static/openapi.json says what the server does."""

from server.helpers import HAM, SPAM
from waiting import eventually

from hamsift.filter import Filter

QUERY = f"label=ham&number=1&teacher=carl&id={bytes(16).hex()}&pattern=a@b.example&action=block"
TYPES = {"string": str, "integer": int, "number": (int, float), "boolean": bool, "null": type(None)}


def resolved(description, schema):
    """With references followed, `allOf` merged, and the first of `oneOf` chosen."""
    if "$ref" in schema:
        return resolved(
            description, description["components"]["schemas"][schema["$ref"].split("/")[-1]]
        )
    parts = [resolved(description, it) for it in schema.get("allOf") or schema.get("oneOf", [])[:1]]
    properties = {
        name: it for part in [schema, *parts] for name, it in part.get("properties", {}).items()
    }
    return schema | {"properties": properties}


def assert_fits(description, schema, value):
    schema = resolved(description, schema)
    if isinstance(value, dict):
        assert set(schema.get("required", ())) <= set(value) <= set(schema["properties"])
        for name, part in value.items():
            assert_fits(description, schema["properties"][name], part)
    elif isinstance(value, list):
        for item in value:
            assert_fits(description, schema["items"], item)
    elif "type" in schema:
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        assert any(isinstance(value, TYPES[kind]) for kind in kinds)
    else:
        assert value in schema.get("enum", [schema.get("const")])


def test_each_answer_fits_its_description(serve, model, tmp_path):
    with Filter(model) as stored:
        stored.learn(SPAM, "ham", by="carl")
        stored.senders.allow("@far.example")
    server = serve("--history", tmp_path / "history.db", "--users", tmp_path / "users")
    server.milter(SPAM, "ann@mail.example")
    eventually(lambda: server.http("/v1/history", token=True)[1]["entries"])
    description = server.http("/openapi.json")[1]
    # Reading comes first, while there is something to list.
    for path, methods in sorted(description["paths"].items(), key=lambda it: "post" in it[1]):
        [(method, operation)] = methods.items()
        body = HAM if method == "post" else None
        headers = {"Content-Type": "text/plain"} if path == "/v1/split" else {}
        status, answer = server.http(f"{path}?{QUERY}", body, token=True, headers=headers)
        assert status == 200, path
        if content := operation["responses"]["200"]["content"].get("application/json"):
            assert_fits(description, content["schema"], answer)
        assert (server.http(path, body, headers=headers)[0] == 401) == ("security" in operation)
