"""The JSON Schemas accept what samebits reads and writes, refuse mistakes, and are in step with the code and docs."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import yaml
    from jsonschema import Draft202012Validator
except ImportError:
    sys.exit(77)

TREE = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.argv.pop()) / "samebits"


def validator(name):
    schema = json.loads((TREE / f"schemas/{name}.schema.json").read_text("utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


EXPERIMENT = validator("experiment")
RESULT = validator("result")


def objects(schema):
    every = {"result": schema, **schema["$defs"]}
    return {name: part for name, part in every.items() if "properties" in part}


def fields(schema):
    return {field for part in objects(schema).values() for field in part["properties"]}


def samebits(*arguments):
    command = [PROGRAM, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Experiments(unittest.TestCase):
    def test_the_gallery_and_the_cases_are_valid(self):
        paths = [*TREE.glob("experiments/*.yaml"), *TREE.glob("tests/cases/*/*.yaml")]
        paths += TREE.glob("tests/gpu/*.yaml")
        self.assertGreater(len(paths), 30)
        for path in paths:
            with self.subTest(path):
                EXPERIMENT.validate(yaml.safe_load(path.read_bytes()))

    def test_mistakes_are_refused(self):
        for text in [
            "rnus: 10",
            "variants: {a: {name: b}}",
            "buffers: {x: {type: f31}}",
            "launch: [{kernel: k}]",
            "launch: [{kernel: k, grid: 1, args: [{float: 1}]}]",
            "contract: [exact]",
            "allow: [{cause: data-race}]",
        ]:
            with self.subTest(text):
                self.assertFalse(EXPERIMENT.is_valid(yaml.safe_load(text)))

    def test_every_key_that_samebits_reads_is_described(self):
        code = "".join(path.read_text("utf-8") for path in TREE.glob("src/experiment/spec/*.c"))
        lists = re.findall(r"keys\[\] = \{(.*?)\}", code, re.DOTALL)
        keys = set(re.findall(r'"(\w+)"', "".join(lists)))
        self.assertIn("cooperative", keys)
        self.assertEqual(keys - fields(EXPERIMENT.schema), set())


class Results(unittest.TestCase):
    def test_a_fresh_result_is_valid(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "result.json"
            experiment = TREE / "experiments/missing_barrier.yaml"
            options = ["--backend=sim", "--runs=2", "--archs=sm_80", "--json", path]
            run = samebits("run", experiment, *options)
            self.assertEqual(run.returncode, 0, run.stderr)
            result = json.loads(path.read_bytes())
        RESULT.validate(result)
        result["kernels"][0]["cells"][0]["runs"] = "many"
        self.assertFalse(RESULT.is_valid(result))

    def test_stored_results_are_valid(self):
        paths = [*TREE.glob("results/**/*.json"), *TREE.glob("tests/*/*.json")]
        documents = {path: json.loads(path.read_bytes()) for path in paths}
        results = {path: each for path, each in documents.items() if "format" in each}
        self.assertTrue(results)
        for path, result in results.items():
            with self.subTest(path):
                RESULT.validate(result)

    def test_every_field_that_samebits_writes_is_described(self):
        code = (TREE / "src/model/result_shape.c").read_text("utf-8")
        written = set(re.findall(r"SB_(?:SCALAR|VALUE|POINTER|ARRAY)\(\w+, (\w+)", code))
        written |= set(re.findall(r'SB_NAMED_\w+\("(\w+)"', code))
        self.assertLessEqual({"first_bin", "trace"}, written)
        self.assertEqual(written - fields(RESULT.schema), set())

    def test_every_field_is_in_the_docs(self):
        page = (TREE / "docs/results.md").read_text("utf-8")
        for name, part in objects(RESULT.schema).items():
            section = page.split(f"### {name}\n")[1].split("###")[0]
            documented = re.findall(r"^\| \**`([\w-]+)`", section, re.MULTILINE)
            self.assertEqual(documented, list(part["properties"]))


if __name__ == "__main__":
    unittest.main()
