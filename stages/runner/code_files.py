"""Which files make up a stage's code: its module, what that imports, and their data files."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from stages.spec.user_files import INSTALL_ROOT, code_root, module_file


def code_files(functions: Iterable[str], folder: Path) -> list[str]:
    pending = [function.partition(":")[0] for function in functions]
    visited: set[str] = set()
    files: set[str] = set()
    while pending:
        module = pending.pop()
        if not module or module in visited:
            continue
        visited.add(module)
        pending.append(module.rpartition(".")[0])  # importing a module runs its packages too
        if file := module_file(module, folder):
            files.add(file)
            pending += _imports(code_root(file, folder), file)
    packages = {Path(file).parent for file in files if file.startswith("stages/")}
    for package in packages - {Path("stages")}:
        files.update(_data_files(INSTALL_ROOT / package))
    return sorted(files)


@cache
def _imports(root: Path, file: str) -> list[str]:
    """Every name that the file may import as a module, inside functions too."""
    try:
        tree = ast.parse((root / file).read_bytes())
    except (SyntaxError, ValueError):  # Running the stage gives a better message.
        return []
    package = file.split("/")[:-1]
    modules = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            base += [node.module] if node.module else []
            modules += [".".join([*base, alias.name]) for alias in node.names]
    return modules


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


def _data_files(folder: Path) -> Iterator[str]:
    """Templates and word lists. Their folders are included, so that a new file is noticed."""
    for path in folder.iterdir():
        if path.suffix == ".py" or path.name == "__pycache__" or (path / "__init__.py").exists():
            continue
        yield path.relative_to(INSTALL_ROOT).as_posix()
        if path.is_dir():
            yield from _data_files(path)
