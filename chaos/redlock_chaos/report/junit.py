"""The results as JUnit XML, which CI systems show. Each scenario is one test case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..text import shown
from .summary import Summary, as_log


def as_xml(summary: Summary) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="redlock-chaos")

    def add_case(name: str, seconds: float = 0) -> Element:
        return SubElement(suite, "testcase", classname="redlock-chaos", name=name, time=f"{seconds:.3f}")

    for result in summary.results:
        name = result.scenario.name
        case = add_case(name, result.end - result.start)
        if result.problems:
            problems = list(map(shown, result.problems))
            failure = SubElement(case, "failure", message=problems[0])
            failure.text = "\n".join([*problems, f"To replay its faults: {summary.replays[name]}"])
        parts = [", ".join(f"{heading}: {figure}" for heading, figure in result.figures.items())]
        parts += [f"Output of {who}:\n{as_log(lines, result.start)}" for who, lines in result.outputs.items() if lines]
        SubElement(case, "system-out").text = "\n\n".join(parts)

    for number, scenario in enumerate(summary.not_run):
        if number == 0 and summary.error:
            SubElement(add_case(scenario.name), "error", message=shown(summary.error))
        else:
            SubElement(add_case(scenario.name), "skipped", message="The run ended before this scenario.")

    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(list(suite.iter(tag)))))
    suite.set("time", f"{sum(result.end - result.start for result in summary.results):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
