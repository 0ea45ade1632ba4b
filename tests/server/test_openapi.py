"""static/openapi.json says what the server does."""

from server.helpers import HAM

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


def test_each_answer_fits_its_description(serve):
    server = serve()
    description = server.http("/openapi.json")[1]
    for path, methods in description["paths"].items():
        [(method, operation)] = methods.items()
        body = HAM if method == "post" else None
        headers = {"Content-Type": "text/plain"} if path == "/v1/split" else {}
        status, answer = server.http(f"{path}?label=ham", body, token=True, headers=headers)
        assert status == 200, path
        if content := operation["responses"]["200"]["content"].get("application/json"):
            assert_fits(description, content["schema"], answer)
        assert (server.http(path, body, headers=headers)[0] == 401) == ("security" in operation)
