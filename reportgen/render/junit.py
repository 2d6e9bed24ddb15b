"""JUnit XML, which most CI systems display: one test case per gate."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen.render.text import gate_outcome
from reportgen.result.document import Document
from reportgen.result.review import Gate
from reportgen.wording import printable

# Strict readers demand a duration. A measured one would make two runs on the same input differ.
_NO_TIME = "0.000"


def junit_xml(result: Document) -> bytes:
    outcomes = [gate_outcome(gate) for gate in result.gates] or ["skipped"]
    totals = {"tests": str(len(outcomes)), "failures": str(outcomes.count("failed")), "errors": "0", "time": _NO_TIME}
    root = Element("testsuites", totals, name="reportgen")
    suite = SubElement(root, "testsuite", totals, name=printable(result.title), skipped=str(outcomes.count("skipped")))
    suite.set("timestamp", result.provenance.created[:19])  # the format allows no time zone

    properties = SubElement(suite, "properties")
    facts = {"input": result.input.name, "sha256": result.input.sha256, "model": result.candidate}
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=printable(value))
    for gate in result.gates:
        case = SubElement(suite, "testcase", classname="reportgen.gates", name=printable(gate.rule), time=_NO_TIME)
        if gate_outcome(gate) == "failed":
            SubElement(case, "failure", message=printable(gate.detail), type="gate").text = _evidence(gate)
        elif gate_outcome(gate) == "skipped":
            SubElement(case, "skipped", message=printable(gate.detail))
        else:
            SubElement(case, "system-out").text = _evidence(gate)
    if not result.gates:
        # Several CI systems fail a build whose test report is empty.
        case = SubElement(suite, "testcase", classname="reportgen.gates", name="gates", time=_NO_TIME)
        SubElement(case, "skipped", message="No gates were set. Add one with --gate or --fail-on.")

    findings = [f"{finding.severity}: {finding.code}: {finding.message}" for finding in result.findings]
    SubElement(suite, "system-out").text = "\n".join(map(printable, [*result.verdict.sentences, *findings]))
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _evidence(gate: Gate) -> str:
    lines = [gate.detail]
    for group in gate.groups:
        observed = "undefined" if group.observed is None else group.observed
        outcome = "passed" if group.passed else "failed"
        lines.append(f"{group.value}: " + ("too small to judge" if group.passed is None else f"{observed}, {outcome}"))
    return "\n".join(map(printable, lines))
