"""Warpbook in a Python notebook: after %load_ext warpbook, %%cuda and %%go cells run in one Warpbook kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__all__ = ["load_ipython_extension"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    from warpbook._magics import Magics

    magics = Magics(shell)
    shell.magics_manager.register_function(magics.cuda, "cell", "cuda")
    shell.magics_manager.register_function(magics.go, "cell", "go")
