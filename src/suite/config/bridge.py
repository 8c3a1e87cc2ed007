"""Evaluates lit configuration files for remarklit, with the lit package that they import.

Standard input goes both ways: each line from it is a JSON request, answered by one line. Run with
`run FILE RESULTS MARKS`, it executes one test of a format that only lit knows.
"""

from __future__ import annotations

import gc
import json
import os
import re
import sys
from typing import Any


def allow_real_shell(sh_test: Any) -> None:
    """lit 23 refuses ShTest(True), which remarklit can still run."""
    original = sh_test.__init__

    def init(self: Any, execute_external: bool = False, *args: Any, **kwargs: Any) -> None:
        original(self, False, *args, **kwargs)
        self.execute_external = execute_external

    sh_test.__init__ = init


def list_alike_in_every_shard() -> None:
    """lit cuts a GoogleTest program by this machine's cores, and then by variables that Bazel sets too."""
    import lit.util

    lit.util.usable_core_count = lambda: 16
    for name in ("GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE"):
        os.environ.pop(name, None)


def script_parameters(script: str) -> dict[str, Any]:
    """Runs a script such as llvm-lit up to its call of lit, which leaves its lit package first on the search path."""
    given: dict[str, Any] = {}
    stand_in = type(sys)("lit.main")
    vars(stand_in)["main"] = lambda parameters=(): given.update(parameters)
    sys.modules["lit.main"] = stand_in
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    try:
        with open(script, "rb") as file:
            exec(compile(file.read(), script, "exec"), {"__name__": "__main__", "__file__": script})
    except SystemExit:
        pass
    del sys.modules["lit.main"]
    return given


def make_lit_config(settings: dict[str, Any], parameters: dict[str, Any]) -> Any:
    from lit.LitConfig import LitConfig

    known = {
        "progname": "remarklit",
        "path": settings["extra_path"],
        "diagnostic_level": settings["diagnostic_level"],
        "quiet": settings["diagnostic_level"] == "error",
        "useValgrind": False,
        "valgrindLeakCheck": False,
        "valgrindArgs": [],
        "noExecute": settings["no_execute"],
        "debug": False,
        "isWindows": os.name == "nt",
        "order": settings["order"],
        "params": {**parameters, **settings["parameters"]},
        "per_test_coverage": settings["per_test_coverage"],
        "maxRetriesPerTest": settings["retries"],
        "config_prefix": settings["config_prefix"],
        "update_tests": settings["update_tests"],
        "gtest_sharding": settings["gtest_sharding"],
    }
    # The parameters differ between lit's versions.
    accepted = LitConfig.__init__.__code__.co_varnames
    return LitConfig(**{name: value for name, value in known.items() if name in accepted})


class Session:
    def __init__(self, settings: dict[str, Any], scratch: str, source: str, lit_script: str | None) -> None:
        sys.dont_write_bytecode |= not settings["writes_bytecode"]
        parameters = script_parameters(lit_script) if lit_script else {}
        import lit.formats

        allow_real_shell(lit.formats.ShTest)
        if settings["is_shard"]:
            list_alike_in_every_shard()
        self.sh_test = lit.formats.ShTest
        self.lit_config = make_lit_config(settings, parameters)
        self.config_map = parameters.get("config_map", {})
        self.version = lit.__versioninfo__[0]
        self.package = os.path.dirname(lit.__file__)
        self.built_in_updaters = list(getattr(self.lit_config, "test_updaters", []))
        self.scratch = scratch
        self.source = source
        self.configs: list[tuple[Any, Any]] = []
        self.foreign_tests = 0

    def mapped(self, file: str) -> str | None:
        spellings = (os.path.normcase(spell(file)) for spell in (os.path.realpath, os.path.abspath))
        return next((self.config_map[path] for path in spellings if path in self.config_map), None)

    def maps(self, file: str) -> bool:
        return self.mapped(file) is not None

    def suite(self, file: str) -> dict[str, Any] | None:
        """None for a source configuration that cannot be loaded without its build."""
        import io

        from lit.Test import TestSuite
        from lit.TestingConfig import TestingConfig

        config = TestingConfig.fromdefaults(self.lit_config)
        site = ".site.cfg".join(file.rsplit(".cfg", 1)) + ".in"
        may_need_build = not self.maps(file) and os.path.exists(site)
        stderr, messages = sys.stderr, io.StringIO()
        sys.stderr = messages if may_need_build else stderr
        try:
            config.load_from_path(self.mapped(file) or file, self.lit_config)
        except SystemExit:
            if not may_need_build:
                raise
            return None
        finally:
            sys.stderr = stderr
        stderr.write(messages.getvalue())
        # The constructor would read the timing file, and give up on a damaged one.
        suite = TestSuite.__new__(TestSuite)
        suite.name, suite.config, suite.test_times = config.name, config, None
        # On Windows, a drive that stands for a long path must stay.
        resolve = os.path.abspath if os.name == "nt" else os.path.realpath
        suite.source_root = resolve(config.test_source_root or os.path.dirname(file))
        suite.exec_root = resolve(config.test_exec_root or os.path.dirname(file))
        return self.describe(suite, config)

    def local(self, parent: int, file: str) -> dict[str, Any]:
        import copy

        suite, inherited = self.configs[parent]
        config = copy.deepcopy(inherited)
        config.load_from_path(file, self.lit_config)
        return self.describe(suite, config)

    def keeps(self, test_format: Any, *methods: str) -> bool:
        """Whether the format is ShTest, or a subclass that leaves these methods alone."""
        return isinstance(test_format, self.sh_test) and all(
            getattr(getattr(test_format, name, None), "__func__", None) is getattr(self.sh_test, name, None)
            for name in methods
        )

    def rule(self, old: Any, new: Any) -> tuple[str, str, bool]:
        """A pattern with its flags, its replacement, and whether a backslash in that is an escape."""
        bits = [("i", re.IGNORECASE), ("m", re.MULTILINE), ("s", re.DOTALL), ("x", re.VERBOSE)]
        flags = "".join(f"(?{letter})" for letter, bit in bits if getattr(old, "flags", 0) & bit)
        has_escapes = type(new).__name__ == "SubstituteCaptures" or (self.version < 20 and "\\" in str(new))
        return flags + getattr(old, "pattern", old), str(new), has_escapes

    def describe(self, suite: Any, config: Any) -> dict[str, Any]:
        if self.lit_config.numErrors:
            sys.exit(2)
        self.configs.append((suite, config))
        test_format, group = config.test_format, config.parallelism_group
        is_plain = self.keeps(test_format, "execute", "getTestsInDirectory", "getTestsForPath") and not callable(group)
        rules = [*getattr(test_format, "extra_substitutions", []), *config.substitutions]
        timeout = getattr(config, "maxIndividualTestTime", 0) or self.lit_config.maxIndividualTestTime
        return {
            "id": len(self.configs) - 1,
            "name": suite.name,
            "source_root": suite.source_root,
            "exec_root": suite.exec_root,
            "suffixes": sorted(config.suffixes) if is_plain else None,
            "standalone": bool(getattr(config, "standalone_tests", False)),
            "excludes": sorted(map(str, config.excludes)),
            "substitutions": [self.rule(old, new) for old, new in rules],
            "recursion_limit": config.recursiveExpansionLimit,
            "environment": {str(name): str(value) for name, value in config.environment.items()},
            "features": [name for name in config.available_features if isinstance(name, str)],
            "limit_to_features": sorted(config.limit_to_features),
            "unsupported": bool(config.unsupported),
            "timeout": timeout or 0,
            "retries": getattr(config, "test_retry_attempts", None),
            "pipefail": bool(config.pipefail),
            "real_shell": bool(getattr(test_format, "execute_external", False)),
            "lit_version": self.version,
            "lit_package": self.package,
            "per_test_coverage": bool(getattr(self.lit_config, "per_test_coverage", False)),
            "preamble": list(getattr(test_format, "preamble_commands", [])),
            "parallelism_group": None if callable(group) else group,
            "parallelism_groups": {name: size for name, size in self.lit_config.parallelism_groups.items() if size},
            "warm_tools": list(getattr(config, "warm_tools", [])),
        }

    def tests(self, config: int, path: list[str]) -> list[dict[str, Any]]:
        suite, settings = self.configs[config]
        test_format, arguments = settings.test_format, (suite, tuple(path), self.lit_config, settings)
        if test_format is None:
            return []
        is_folder = os.path.isdir(suite.getSourcePath(path))
        tests = test_format.getTestsInDirectory(*arguments) if is_folder else test_format.getTestsForPath(*arguments)
        group = settings.parallelism_group
        return [
            {
                "path": "/".join(test.path_in_suite),
                "parallelism_group": group(test) if callable(group) else group,
                "foreign": None if self.keeps(test_format, "execute") else self.hand_over(test),
            }
            for test in tests
        ]

    def update(self, config: int, path: list[str], failed: list[Any], commands: list[str]) -> bool:
        import traceback

        from lit.ShCommands import Command
        from lit.Test import Test
        from lit.TestRunner import ShellCommandResult

        suite, settings = self.configs[config]
        test = Test(suite, tuple(path), settings)
        # remarklit renews references itself.
        listed = getattr(self.lit_config, "test_updaters", [])
        updaters = [each for each in listed if each not in self.built_in_updaters]
        for words, stdout, stderr, status in failed:
            result = ShellCommandResult(Command(words, []), stdout, stderr, status, False)
            for updater in updaters:
                try:
                    said = updater(result, test, commands)
                except Exception:
                    said = traceback.format_exc()
                if said:
                    print(said)
                    break
        return bool(updaters)

    def hand_over(self, test: Any) -> dict[str, Any]:
        """Saves a test as lit does to send it to a worker, and returns the command that runs it."""
        import pickle

        self.foreign_tests += 1
        saved = os.path.join(self.scratch, f"lit-test-{self.foreign_tests}")
        with open(saved, "wb") as file:
            pickle.dump(sys.path, file)
            pickle.dump((dict(os.environ), os.getcwd(), self.lit_config, test), file)
        script = os.path.join(self.scratch, "bridge.py")
        if not os.path.exists(script):
            with open(script, "w", encoding="utf-8") as text:
                text.write(self.source)
        return {"command": [sys.executable, script, "run", saved, saved + ".json"], "results": saved + ".json"}


def run_foreign_test(saved: str, results: str, marks: str) -> None:
    import pickle

    with open(saved, "rb") as file:
        sys.path[:] = pickle.load(file)
        environment, folder, lit_config, test = pickle.load(file)
    import lit.worker
    from lit.formats import GoogleTest

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    # These stand for options such as --xfail-not.
    for mark in filter(None, marks.split(",")):
        if mark == "xfail":
            test.xfails.append("*")
        else:
            setattr(test, mark, True)
    test.setResult(lit.worker._execute(test, lit_config))
    tests, _ = GoogleTest.post_process_shard_results([test], [test])
    with open(results, "w", encoding="utf-8") as out:
        rows = [
            {
                "path": "/".join(each.path_in_suite),
                "code": each.result.code.name,
                "failed": each.result.code.isFailure,
                "output": str(each.result.output),
                "elapsed": each.result.elapsed or 0,
            }
            for each in tests
        ]
        json.dump(rows, out)


def serve() -> None:
    # A configuration must not read the requests, or import from the folder that remarklit runs in.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[:] = [folder for folder in sys.path if folder]
    session = None
    for line in requests:
        request = json.loads(line)
        call = request.pop("call")
        if call == "start":
            sys.path.extend(filter(None, [request.pop("lit_folder")]))
            try:
                session = Session(**request)
            except ImportError:
                return
        answer = True if call == "start" else getattr(session, call)(**request)
        sys.stdout.flush()
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        run_foreign_test(*sys.argv[2:])
    else:
        serve()
        # The runner waits for this exit, and the last collections would be most of it.
        gc.freeze()
