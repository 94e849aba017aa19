"""Runs notebooks with nbclient, and prints a line for each. It stops at the first failure."""
import sys

import nbclient
import nbformat

for path in sys.argv[1:]:
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, timeout=120)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.execution_count is None:
            sys.exit(f"{path}: cell {cell.id} did not run")
        if any(output.get("name") == "stderr" for output in cell.get("outputs", [])):
            sys.exit(f"{path}: cell {cell.id} wrote to stderr")
    print(path)
