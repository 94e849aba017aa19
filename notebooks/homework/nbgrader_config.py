# nbgrader's settings for Warpbook. Run nbgrader in this folder, or in a copy of it.
c = get_config()

c.CourseDirectory.course_id = "warpbook"

# What students get in place of a solution. The key is the kernelspec's language. With a
# panic, a function of any type still compiles, and its tests fail.
c.ClearSolutions.code_stub = {"go": '// Your code here.\npanic("not answered yet")'}

# Seconds for each cell. A test that runs longer is interrupted and earns nothing; the
# cells after it still run.
c.Execute.timeout = 30

# For "// AUTOTEST expression", whose templates are in autotests.yml. The key is the kernelspec's name.
c.InstantiateTests.comment_strs = {"warpbook": "//"}


def whole(text):
    """A quoted value must have its closing quote: the kernel cuts a long result short."""
    if text.startswith('"') and not text.endswith('"'):
        raise ValueError("this value is too long to write into a test; use HASHED AUTOTEST")
    return text


c.InstantiateTests.sanitizers = {"warpbook": whole}
