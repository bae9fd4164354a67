"""Has diastatic-malt turn a function's control flow into calls, keeping the user's line numbers."""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from malt.core import converter
from malt.impl import api


class _Transpiler(api.PyToPy):  # type: ignore[misc]
    def transform_ast(self, node: ast.AST, context: Any) -> Any:
        """Refuse what binds names where malt does not see it, and so would change in meaning."""
        for part in ast.walk(node):
            lazy = isinstance(part, ast.BoolOp | ast.IfExp | ast.Compare)
            if lazy and any(isinstance(each, ast.NamedExpr) for each in ast.walk(part)):
                raise NotImplementedError("`:=` inside a comparison or logic is not supported")
            if isinstance(part, ast.Match) or (isinstance(part, ast.ExceptHandler) and part.name):
                raise NotImplementedError("`match` and `except ... as` are not supported")
        return super().transform_ast(node, context)


class Rewriter:
    def __init__(self, overloads: Mapping[str, Callable[..., Any]]):
        """`overloads` replace malt's operators of the same names, such as `if_stmt`."""
        self._transpiler = _Transpiler()
        names = self._transpiler.get_extra_locals()
        names["ag__"] = SimpleNamespace(**vars(names["ag__"]) | dict(overloads))

    def __call__(self, function: FunctionType) -> FunctionType:
        options = converter.ConversionOptions(recursive=True, optional_features=None)
        result, module, origins = self._transpiler.transform(
            function, converter.ProgramContext(options)
        )
        lines = tuple((place.lineno, origin.loc.lineno) for place, origin in origins.items())
        source = inspect.getsource(module)
        result.__code__ = _relocated(source, lines, result.__code__, function.__code__)
        rewritten: FunctionType = api.autograph_artifact(result)
        return rewritten


@functools.lru_cache(256)
def _relocated(
    source: str, lines: tuple[tuple[int, int], ...], generated: CodeType, original: CodeType
) -> CodeType:
    """Compile generated code again as part of the user's file, for errors and tracebacks."""
    origins, tree = dict(lines), ast.parse(source)

    def relocate(node: ast.AST, line: int) -> None:
        if hasattr(node, "lineno"):
            line = origins.get(node.lineno, line)
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
        for child in ast.iter_child_nodes(node):
            relocate(child, line)

    relocate(tree, original.co_firstlineno)
    module = compile(tree, original.co_filename, "exec", dont_inherit=True)
    code = next(each for each in _nested(module) if each.co_name == generated.co_name)
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
