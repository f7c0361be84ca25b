"""Compiling the steps of a kernel only as far as LLVM's intermediate form.

Numba optimises each function together with all that it calls, and makes machine code of it. A step
that is six calls deep would so be compiled seven times, though only the kernel's copy ever runs.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """With no machine code, there is no place for the address of its Python environment."""
        return SimpleNamespace(set_env=lambda *_: None)


class StepCompiler(Compiler):  # type: ignore[misc]
    """Numba's own pipeline, with such a library."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
