import pytest

from cudalint import lint_source

TIMED = """
import time, {package}

add = {package}.{compiler}("...").get_function("add")
began = time.perf_counter()
add((1,), (1,), ())
print(time.perf_counter() - began)
"""


@pytest.mark.parametrize(
    ("package", "compiler"), [("cupy", "RawModule"), ("pycuda.compiler", "SourceModule")]
)
def test_a_function_of_a_compiled_module_is_a_kernel(package, compiler):
    found = lint_source(TIMED.format(package=package, compiler=compiler))
    assert [finding.code for finding in found] == ["CUD301"]
