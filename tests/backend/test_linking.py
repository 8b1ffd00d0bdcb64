import numba

from bayesrank.backend.linking import SelfContained


def test_its_copy_of_a_callee_does_not_replace_the_original():
    """The optimiser may change how a copy is called, so other code that met it would crash."""

    @numba.njit
    def fibonacci(n):  # recursive, so that it is not inlined
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert fibonacci(10) == 55
    compiled = fibonacci.overloads[fibonacci.signatures[0]]

    def address():
        return compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)

    before = address()
    caller = numba.cfunc("int64(int64)", pipeline_class=SelfContained)(lambda n: fibonacci(n))
    assert caller.ctypes(12) == 144
    assert address() == before
